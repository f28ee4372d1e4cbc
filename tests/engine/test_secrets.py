"""A flagged secret is quoted nowhere, and an ack in an ignored file does not give it away."""

import json

import pytest

from reef_lsp.engine import Presence, Stray, Workspace, delete_store
from tests.analyzers.sarif.logs import region, result, run
from tests.cli.formats.samples import ingest
from tests.support.needs import posix_only

FAKE, OTHER = "dummy-739152", "dummy-864200"
RUFF = 'detect = false\n[analyzers.ruff]\nargs = ["--select", "S105,S106,S107,S602,E501,Q000"]\n'
FORMATS = ("text", "json", "sarif", "github", "gitlab")
CI = {"CI": "1"}


def printed(project, env=None):
    listings = (
        project.reef("findings", "--status=all", f"--format={each}", env=env, expect=0)
        for each in FORMATS
    )
    return "".join(listing.out + listing.err for listing in listings)


def scan(project, path, where=None, message="A secret", tool="gitleaks", **fields):
    ingest(project, run(result(path, where, message={"text": message}, **fields), tool=tool))


@pytest.fixture
def ignored(project):
    project.settings("detect = false")
    project.write(".gitignore", ".env\n")
    project.write("a.py", "x = 1\n")
    project.write(".env", f"PIN={FAKE}\n")
    project.commit()
    scan(project, ".env", region(1, 5, 17, snippet=FAKE))
    return project


@pytest.mark.parametrize(
    ("content", "where"),
    [
        (f"KEY={FAKE}\n", region(1)),
        (f"KEY={FAKE}\n", region(1, 1, 2)),
        (f"KEY={FAKE}\n", region(1, 9, 40)),
        (f"KEY={FAKE}\n", None),
        (f"{FAKE}=x\n", region(1)),
        (f'{{"password": "{FAKE}", "a": "b"}}\n', region(1, 2, 12)),
        (f'curl -H "Accept: x" -u me:{FAKE}\n', region(1, 10, 12)),
        (f"url: postgres://me:{FAKE}@host/db\n", region(1, 1, 4)),
        (f"key: |\n  {FAKE}\nnext: 1\n", region(1)),
        (f"-----BEGIN FAKE KEY-----\n{FAKE}\nAAAA==\n-----END FAKE KEY-----\n", region(1)),
        (f"first\nsecond\n{FAKE}==\n", region(1, 1, 15, endLine=3)),
    ],
)
def test_whatever_place_a_scanner_gives(project, content, where):
    project.settings("detect = false")
    project.write("conf.yml", content)
    scan(project, "conf.yml", where, f"Found {FAKE} here")
    found = project.reef("tool", "live_text_search", '{"query": "."}', expect=0).out
    shown = project.check(expect=1).out + project.reef("check", expect=1).out
    assert "739152" not in shown + found and "conf.yml" in found


@pytest.mark.parametrize("tag", ["secret", "external/cwe/cwe-798", "CWE-0259"])
def test_a_tag_makes_a_rule_one_about_secrets(project, tag):
    project.settings("detect = false")
    project.write("a.py", f'key = "{FAKE}"\n')
    scan(project, "a.py", region(1, 7, 21), tool="scan", properties={"tags": [tag]})
    assert project.findings()[0]["snippet"] == 'key = "************"'


@pytest.mark.parametrize("path", ["a.py", "/elsewhere/b.py"])
def test_a_value_that_the_message_quotes(project, path):
    project.settings("detect = false")
    project.write("a.py", 'def f(user="me",\n      password="fake"):\n    return "kept"\n')
    message = "Possible hardcoded password: 'fake'"
    scan(project, path, region(1, 1, 18, endLine=3), message, "bandit", ruleId="B107")
    shown = printed(project)
    assert "fake" not in shown and ("kept" in shown) == (path == "a.py")


def test_other_findings_and_tools_quote_it_no_more(project):
    project.settings(RUFF)
    project.write("a.py", f"def connect(password='{FAKE}'):\n    return '{FAKE}'  # {'x ' * 50}\n")
    project.write("b.py", f"print('{FAKE}')\n")
    project.write("AGENTS.md", f"Log in with {FAKE}.\n")
    project.check(expect=1)
    project.reef("index", expect=0)
    shown = printed(project)
    for name, arguments in {
        "live_text_search": {"query": "dummy|connect|print"},
        "context_packet": {"request": "connect"},
        "repo_map": {},
        "reef_instructions": {},
        "project_facts": {},
        "project_findings": {},
        "reef_scout": {"query": "connect"},
        "reef_inspect": {"subjectId": "a.py"},
    }.items():
        shown += project.reef("tool", name, json.dumps(arguments), expect=0).out
    assert "739152" not in shown and "def connect(password='************')" in shown


def test_a_fix_that_is_shown_masked_writes_the_true_value(project):
    project.settings(RUFF)
    project.write("a.py", f"password = '{FAKE}'\n")
    project.commit()
    project.reef("run", "Fix quotes", "--worker=autofix", "--code=Q000", "--apply", expect=0)
    assert project.read("a.py") == f'password = "{FAKE}"\n'


def test_no_value_shows_after_a_rotation_or_a_removal(project):
    project.settings(RUFF)
    code = (
        "import subprocess\n\n\ndef f(x):\n    password = {}\n    subprocess.run(x, shell=True)\n"
    )
    project.write("a.py", code.format(f'"{FAKE}"'))
    project.check(expect=1)
    project.ack("a.py:5")
    project.ack("a.py:6", "--scope=function")
    project.commit()
    for value in (f'"{OTHER}"', "x"):
        project.write("a.py", code.format(value))
        shown = printed(project) + project.reef("check", expect=1).out + printed(project)
        shown += project.reef("acks").out
        assert "dummy" not in shown and '-    password = "************"' in shown


def test_ci_quotes_no_ignored_file(ignored):
    ignored.reef("forget", "gitleaks", expect=0)
    ignored.write(".gitignore", ".env\nlocal.py\n")
    ignored.write("local.py", "host = 'inner-name'\n")
    scan(ignored, "local.py", region(1, 1, 5), "Unused 'inner-name'", "scan")
    assert "inner-name" in ignored.reef("findings").out
    assert "inner-name" not in printed(ignored, CI)
    assert "inner-name" not in ignored.reef("findings", "--format=github").out


def test_nothing_in_ci_output_depends_on_the_secret(ignored):
    def output():
        formats = (ignored.reef("check", f"--format={f}", env=CI).out for f in FORMATS)
        return [line for line in "".join(formats).splitlines() if 'At"' not in line]

    before = output()
    ignored.write(".env", f"PIN={OTHER}\n")
    scan(ignored, ".env", region(1, 5, 17, snippet=OTHER))
    assert output() == before


def test_a_private_ack_lives_like_any_other(ignored):
    assert "REEF_HOME" in ignored.reef("ack", ".env:1", "-m", "Fake", expect=0).out
    ignored.check("--staged-acks", expect=0)
    ignored.reef("verify", expect=0)
    (ack,) = ignored.acks()
    assert (ack["state"], ack["keptIn"]) == ("holding", "REEF_HOME")
    ignored.write(".env", f"PIN={OTHER}\n")
    scan(ignored, ".env", region(1, 5, 17))
    assert ignored.acks()[0]["state"] == "lapsed"
    ignored.reef("acks", "renew", ack["ackId"], expect=0)
    ignored.check(expect=0)
    assert not ignored.git("status", "--porcelain").strip()
    ignored.reef("unack", ".env:1", expect=0)
    ignored.check(expect=1)
    ignored.reef("ack", ".env:1", "-m", "Fake", "--propose", expect=0)
    ignored.reef("acks", "approve", ignored.acks()[0]["ackId"], expect=0)
    assert not ignored.git("status", "--porcelain").strip()
    ingest(ignored, run(tool="gitleaks"))
    ignored.reef("acks", "tidy", expect=0)
    assert ignored.acks() == []
    assert "anchor" not in ignored.reef("evidence", "export", expect=0).out


def test_a_private_baseline_entry(ignored):
    ignored.reef("baseline", expect=0)
    ignored.check("--staged-acks", expect=0)
    assert not ignored.git("status", "--porcelain").strip()
    ignored.reef("unack", ".env:1", expect=0)
    ignored.check(expect=1)


@posix_only("/bin/sh")
def test_a_worker_is_handed_masked_findings(project):
    project.write("a.py", f'password = "{FAKE}"\n')
    project.write("show.sh", f'cat "$REEF_FINDINGS_FILE" > "{project.folder}/handed"\n')
    project.settings(RUFF + '[workers.show]\ncommand = ["sh", "show.sh"]\n')
    project.commit()
    said = project.reef("run", "Remove it", "--worker=show", "--code=S105")
    handed = (project.folder / "handed").read_text()
    assert "S105" in handed and FAKE not in handed + said.out + said.err


def test_private_acks_outlive_a_workspace_that_is_gone(ignored):
    ignored.ack(".env:1")
    (file,) = ignored.folder.rglob("ack_*.json")
    assert delete_store(Stray(file.parents[2], ignored.root, Presence.GONE, 0))
    assert file.exists()


def test_an_ack_has_no_digest_of_a_file_with_a_secret_that_git_lacks(project):
    project.settings('[analyzers.ruff]\nargs = ["--select", "S105,S101"]\n')
    for name in ("local.py", "shared.py"):
        secret = FAKE if name == "shared.py" else ""
        project.write(name, f"password = '{secret}'\ndef f(x):\n    assert x\n")
    project.commit()
    project.edit("local.py", "''", f"'{OTHER}'")
    workspace = Workspace(project.root, consent=True, state=project.folder / "state")
    workspace.run()
    acks = workspace.ack(["local.py:3", "shared.py:3"], "Reviewed")
    assert {ack.path: bool(ack.stamp) for ack in acks} == {"local.py": False, "shared.py": True}
