"""`--format sarif`."""

import json
import shutil
from pathlib import Path

import jsonschema
import pytest

from tests.analyzers.sarif.logs import RECORDED, region, result, run
from tests.cli.formats.samples import RUFF, SHELL, ack_command, ingest
from tests.support.project import Project

SCHEMA = Path(__file__).parents[4] / "shared/data/sarif/sarif-schema-2.1.0.json"
KEPT = ("sourceTool", "code", "subjectKind", "subjectId", "line", "column", "endLine", "endColumn")
KEPT += ("severity", "message", "identity", "status", "freshness", "url", "tags", "related")


def sarif(project, *arguments, command="check", expect=None):
    return project.reef(command, "--format=sarif", *arguments, expect=expect)


def results(log):
    return [each for one in log.json["runs"] for each in one["results"]]


def kept(project):
    return [{key: finding[key] for key in KEPT} for finding in project.findings()]


@pytest.fixture
def mixed(project):
    """An acked, a baselined and an open finding, and imported ones of each kind of subject."""
    project.settings(RUFF)
    project.write("a.py", SHELL)
    project.write("é #1, 100%.py", "import os\n")
    project.check()
    project.ack("a.py:6", reason="A fixed command")
    project.reef("baseline", expect=0)
    project.write("new.py", "\ufeffx = '😀' == eval('1')\n".encode())
    odd = result(message={"text": "\x1b[2J{0} ##[error]\n::stop-commands::x"})
    found = [odd, result("C:\\lib\\x y.dll", region(3)), result("a.py")]
    ingest(project, run(*found, automationDetails={"id": "nightly/7"}))
    return project


@pytest.mark.skipif(not SCHEMA.is_file(), reason="the OASIS schema is not in ../shared/data")
def test_logs_are_valid(mixed, tmp_path):
    written = [sarif(mixed), sarif(Project(tmp_path / "empty"))]
    mixed.edit("a.py", '"make"', "target")
    mixed.write("new.py", "def (\n")
    written += [sarif(mixed, "--require=codeql"), sarif(mixed, "--status=all", command="findings")]
    schema = json.loads(SCHEMA.read_bytes())
    for log in written:
        jsonschema.validate(log.json, schema, format_checker=jsonschema.FormatChecker())


def test_acks_are_suppressions_and_fingerprints_are_match_ids(mixed):
    log = sarif(mixed, expect=1)
    ruff, scanner = log.json["runs"]
    assert (ruff["tool"]["driver"]["name"], ruff["columnKind"]) == ("ruff", "unicodeCodePoints")
    assert scanner["automationDetails"] == {"id": "nightly/"}
    assert {
        each["ruleId"]: [s["justification"] for s in each.get("suppressions", ())]
        for each in ruff["results"]
    } == {"S602": ["A fixed command"], "F401": ["In the baseline, and not reviewed"], "S307": []}
    prints = sorted(each["partialFingerprints"]["matchBasedId/v1"] for each in results(log))
    assert prints == sorted(finding["identity"]["matchBasedId"] for finding in mixed.findings())
    assert results(sarif(mixed, command="findings")) == results(log)
    assert "\\u001b" not in log.out and "##[" not in log.out


@pytest.mark.parametrize("folder", [".", "web"])
def test_a_log_round_trips(project, folder):
    shutil.copytree(RECORDED / "project", project.root / folder, dirs_exist_ok=True)
    for broken in (project.root / folder).glob("broken.*"):
        broken.unlink()
    project.write(f"{folder}/.reef/config.toml", RUFF)
    project.write(f"{folder}/web/call.py", "import os\n")
    other = project.clone()
    project.root, other.root = project.root / folder, other.root / folder
    # The readers of these tools' logs correct positions, and must not do it twice.
    for tool in ("oxlint", "biome", "bandit"):
        log = json.loads((RECORDED / f"logs/{tool}.sarif").read_bytes())
        (one,) = log["runs"]
        one["results"] = [each for each in one["results"] if "broken" not in str(each)]
        ingest(project, one | {"invocations": []})
    ingest(project, run(result(), result("/usr/lib/call.py", region(3)), result("call.py")))
    log = sarif(project, expect=1)
    other.settings("detect = false")
    other.reef("ingest", "-", stdin=log.out.encode(), expect=0)
    assert kept(other) == kept(project)
    assert f'"uri":"{Path(folder, "call.py")}"' in log.out


def test_suppressions_round_trip_and_a_syntax_error_stays_unackable(mixed):
    mixed.write("new.py", "def (\n")
    log = sarif(mixed, "--source=ruff")
    other = mixed.clone()
    shutil.rmtree(other.root / ".reef")
    other.settings("detect = false")
    other.reef("ingest", "-", stdin=log.out.encode(), expect=2)
    held = [f["ack"]["reason"] for f in other.findings(status="suppressed")]
    assert held == ["A fixed command", "In the baseline, and not reviewed"]
    error = other.findings(status="open")[0]["findingId"]
    assert "could not be checked" in other.reef("ack", error, "-m", "No", expect=2).err


def test_a_lapse_is_named_with_a_command_to_ack_again(mixed):
    (ack,) = mixed.acks()
    mixed.edit("a.py", '"make"', "target")
    (lapsed,) = (each for each in results(sarif(mixed)) if each["ruleId"] == "S602")
    assert lapsed["properties"]["lapsedAck"]["ackId"] == ack["ackId"]
    assert "lapsed" in lapsed["message"]["markdown"] and not lapsed.get("suppressions")
    mixed.clone().reef(*ack_command(lapsed["properties"]["ackCommand"]), expect=0)


@pytest.mark.parametrize(
    ("settings", "arguments", "cause"),
    [
        ('[analyzers.ruff]\nexecutable = "absent"', ["check"], "absent"),
        ("", ["findings"], "has not run"),
        ("", ["check", "--require=codeql"], "codeql"),
        ("detect = false", ["check"], "no source"),
        ("detect = false", ["findings"], "checked nothing"),
    ],
)
def test_an_unchecked_project_never_looks_clean(project, settings, arguments, cause):
    project.settings(settings)
    project.write("a.py", "pass\n")
    (one,) = sarif(project, *arguments[1:], command=arguments[0]).json["runs"]
    (invocation,) = one["invocations"]
    assert invocation["executionSuccessful"] is False
    assert cause in invocation["toolExecutionNotifications"][0]["message"]["text"]
    assert project.reef(*arguments, "--format=github").out.startswith("::error title=reef::")
    assert project.reef(*arguments, "--format=gitlab").json[0]["severity"] == "blocker"


def test_stale_findings_are_not_vouched_for(mixed):
    mixed.check()
    mixed.edit("new.py", "x =", "\nx =")
    ruff = sarif(mixed, command="findings").json["runs"][0]
    assert ruff["invocations"][0]["executionSuccessful"] is False
    assert "new.py" not in str(ruff["artifacts"]) and "a.py" in str(ruff["artifacts"])
