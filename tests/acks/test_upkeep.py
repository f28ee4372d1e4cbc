"""The report, tidying, renewing, proposals and analyzer upgrades."""

import pytest

from tests.support.needs import as_user
from tests.support.project import REEF
from tests.support.samples import ingest, only, with_jobs


@pytest.fixture
def acked(project):
    with_jobs(project)
    project.ack("app/jobs.py:6", "app/jobs.py:13", reason="First review")
    return project


def states(project):
    return {ack["code"]: ack["state"] for ack in project.acks()}


def test_tidy_removes_an_ack_only_once_a_current_run_shows_it_unused(acked):
    acked.edit("app/jobs.py", 'assert text, "empty"', "pass")
    acked.edit("app/jobs.py", "run(cmd", "run(cmd * 2")
    clone = acked.clone()
    assert set(states(clone).values()) == {"unchecked"}
    assert "Kept 2 acks" in clone.reef("acks", "tidy", expect=0).out

    clone.check()
    assert states(clone) == {"S101": "unused", "S602": "lapsed"}
    assert "Would remove" in clone.reef("acks", "tidy", "--dry-run", expect=0).out
    assert len(clone.ack_files()) == 2
    clone.reef("acks", "tidy", expect=0)
    assert states(clone) == {"S602": "lapsed"}


def test_tidy_keeps_an_ack_whose_code_may_have_moved_to_an_unchecked_file(acked):
    acked.git("add", "--all")
    acked.git("mv", "app/jobs.py", "app/work.py")
    acked.write("app/jobs.py", "")
    acked.check("app/jobs.py", expect=0)
    acked.reef("acks", "tidy", expect=0)
    acked.check(expect=0)


def test_tidy_keeps_an_ack_outside_a_sparse_checkout(acked):
    acked.write("other/a.py", "")
    acked.commit()
    acked.git("sparse-checkout", "set", "other", ".reef")
    acked.check(expect=0)
    assert set(states(acked).values()) == {"unchecked"}


def test_tidy_keeps_acks_of_a_source_or_category_that_did_not_run_here(project):
    project.write("a.py", "f(x)\n")
    ingest(project, ("a.py", "f"), tool="ruff", category="strict")
    project.ack("--source=ruff")
    clone = project.clone()
    clone.check()
    ingest(clone, tool="ruff", category="lenient")
    assert states(clone) == {"R1": "unchecked"}
    ingest(clone, tool="ruff", category="strict")
    assert states(clone) == {"R1": "unused"}


def test_tidy_moves_an_ack_and_keeps_its_review(acked):
    before = only(acked.acks(), code="S101")
    acked.edit("app/jobs.py", "def parse", "def read")
    acked.git("config", "user.name", "Someone Else")
    acked.check(expect=0)
    assert "1 moved" in acked.reef("acks", "tidy", expect=0).out
    after = only(acked.acks(), code="S101")
    assert (after["symbol"], after["state"]) == ("read", "holding")
    assert [after[key] for key in ("by", "at", "reason")] == [
        before[k] for k in ("by", "at", "reason")
    ]
    assert "0 unused, 0 moved" in acked.reef("acks", "tidy").out


def test_a_lapsed_ack_shows_the_change_and_is_renewed_in_one_step(acked):
    acked.commit()
    acked.edit("app/jobs.py", '"ls"', '"ls -l"')
    acked.commit()
    acked.check(expect=1)
    report = acked.reef("acks", expect=0).out
    assert '-    cmd = "ls"\n    +    cmd = "ls -l"' in report
    acked.reef("acks", "renew", only(acked.acks(), state="lapsed")["ackId"], expect=0)
    acked.check(expect=0)
    assert [ack["reason"] for ack in acked.acks()] == ["First review"] * 2


def test_acking_again_changes_nothing_unless_the_terms_differ(acked):
    files = acked.ack_files()
    acked.ack("app/jobs.py:13", reason="First review")
    assert acked.ack_files() == files
    acked.ack("app/jobs.py:13", "--expires=30d", reason="First review")
    assert only(acked.acks(), code="S101")["expires"]


def test_a_proposal_suppresses_nothing_until_it_is_approved(project):
    with_jobs(project)
    project.ack("--source=ruff", "--propose")
    assert project.ack_files() == []
    assert len(project.check(expect=1).findings) == 2
    shell, check = (only(project.acks(), code=code)["ackId"] for code in ("S602", "S101"))
    project.edit("app/jobs.py", '"ls"', "input()")
    assert "no longer fits" in project.reef("acks", "approve", shell, expect=2).err
    project.reef("unack", shell, expect=0)
    project.reef("acks", "approve", check, expect=0)
    assert states(project) == {"S101": "holding"}
    assert only(project.acks())["proposedBy"].startswith("Reviewer")


def test_renamed_rules_keep_their_acks(project):
    project.write("a.txt", "one\ntwo\n")
    ingest(project, ("a.txt", "one", "PGH001"), ("a.txt", "two", "OLD"), tool="ruff")
    project.ack("--source=ruff")
    ingest(project, ("a.txt", "one", "S307"), ("a.txt", "two", "NEW"), tool="ruff")
    assert only(project.check().findings)["code"] == "NEW"
    project.settings('[acks.renamed]\n"ruff:OLD" = "NEW"\n')
    project.check(expect=0)
    project.reef("acks", "tidy", expect=0)
    project.settings("")
    assert states(project) == {"S307": "holding", "NEW": "holding"}


def test_acks_that_lapse_with_an_upgrade_are_renewed_at_once_and_no_others(project):
    project.write("a.js", "run(one);\nrun(two);\nrun(three);\n")
    words = ("one", "two", "three")
    ingest(project, *(("a.js", f"run({word}") for word in words))
    project.ack("--source=probe")
    ingest(project, *(("a.js", word) for word in words))
    assert {ack["cause"] for ack in project.acks()} == {"finding changed"}

    project.edit("a.js", "three", "three, four")
    ingest(project, *(("a.js", word) for word in words), version="2.0")
    causes = [f["lapsedAck"]["cause"] for f in project.check().findings]
    assert causes == ["analyzer changed", "analyzer changed", "code changed"]
    project.reef("acks", "renew", "--analyzer-changed", expect=0)
    assert only(project.check().findings)["line"] == 3


def test_tidy_keeps_an_ack_whose_folder_cannot_be_read(acked):
    acked.write("other.py", "")
    acked.check(expect=0)
    (acked.root / "app").chmod(0)
    result = acked.run(*as_user(), REEF, "acks", "tidy")
    (acked.root / "app").chmod(0o755)
    assert (result.code, len(acked.ack_files())) == (0, 2)
