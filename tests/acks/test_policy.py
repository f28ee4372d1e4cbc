import pytest

from tests.support.needs import need
from tests.support.samples import only, resealed, with_jobs

SIGNED = "[policy]\nrequire-signatures = true\n"


def new_key(project, name):
    """Returns its line for the allowed signers."""
    key = project.folder / name
    project.run(need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key)
    project.git("config", "user.signingkey", str(key))
    return f"reviewer@example.invalid {key.with_suffix('.pub').read_text()}"


@pytest.fixture
def signing(project):
    with_jobs(project)
    project.write(".reef/allowed_signers", new_key(project, "key"))
    project.settings(SIGNED)
    project.commit()
    return project


def test_a_forbidden_rule_is_neither_acked_nor_baselined(project):
    with_jobs(project)
    project.ack("app/jobs.py:6")
    project.reef("baseline", expect=0)
    project.settings('[policy]\nforbid = ["ruff:S*"]\n')
    result = project.check(expect=1)
    assert len(result.findings) == 2
    assert "policy" in result.err
    assert "policy" in project.reef("ack", "app/jobs.py:13", "-m", "x", expect=2).err
    assert "Left 2 open" in project.reef("baseline", expect=0).out
    project.reef("unack", only(project.acks(), kind="review")["ackId"], expect=0)


def test_a_rule_whose_acks_must_expire(project):
    with_jobs(project)
    project.settings('[policy]\nmust-expire = ["S602"]\nmax-days = 90\n')
    assert "expiry" in project.reef("ack", "--source=ruff", "-m", "x", expect=2).err
    assert (
        "90 days" in project.reef("ack", "--source=ruff", "-m", "x", "--expires=91d", expect=2).err
    )
    project.ack("app/jobs.py:6", "--expires=90d")
    project.ack("app/jobs.py:13")
    project.check(expect=0)
    (file,) = [file for file in project.ack_files() if "S602" in file.read_text()]
    resealed(file, at="2999-01-01T00:00:00Z", expires="2999-01-02")
    project.check(expect=1)


def test_signed_acks_hold_and_edited_or_unsigned_ones_do_not(signing):
    signing.ack("--source=ruff")
    signing.clone().check(expect=0)
    assert [ack["signed"] for ack in signing.acks()] == [True, True]
    one, two = signing.ack_files()
    resealed(one, reason="Something else")
    resealed(two, signature=None)
    result = signing.check(expect=1)
    assert len(result.findings) == 2
    assert "requires a signature" in result.err
    signing.reef("verify", expect=1)


def test_a_key_that_is_not_allowed_or_not_set_is_refused(signing):
    new_key(signing, "stranger")
    assert "allowed_signers" in signing.reef("ack", "--source=ruff", "-m", "x", expect=2).err
    signing.git("config", "--unset", "user.signingkey")
    assert "REEF_SIGNING_KEY" in signing.reef("baseline", expect=2).err
    signing.check(expect=1)


def test_baseline_additions_need_a_signature_and_pruning_does_not(signing):
    signing.settings("")
    signing.reef("baseline", expect=0)
    signing.settings(SIGNED)
    signing.check(expect=1)
    signing.reef("baseline", expect=0)
    assert signing.check(expect=0).err == ""
    signing.git("config", "--unset", "user.signingkey")
    signing.edit("app/jobs.py", 'assert text, "empty"', "pass")
    assert "Removed 1" in signing.reef("baseline", "--prune", expect=0).out
    signing.check(expect=0)


def test_tidy_never_rewrites_a_signed_ack(signing):
    signing.ack("--source=ruff")
    files = signing.ack_files()
    signing.git("mv", "app/jobs.py", "work.py")
    signing.check(expect=0)
    assert "signed" in signing.reef("acks", "tidy", expect=0).out
    assert signing.ack_files() == files


@pytest.mark.parametrize("loosened", ["policy", "signers"])
def test_a_branch_cannot_loosen_the_policy_of_its_base(signing, loosened):
    signing.git("switch", "--create", "feature")
    if loosened == "policy":
        signing.settings("")
    else:
        signing.write(".reef/allowed_signers", new_key(signing, "stranger"))
    signing.write("new.py", "import os\n")
    signing.check()
    signing.ack("new.py:1")
    signing.check("new.py", expect=0)
    assert only(signing.check("--since=main", expect=1).findings)["subjectId"] == "new.py"
