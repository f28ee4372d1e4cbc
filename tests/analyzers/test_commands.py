"""The project's own commands, and mistakes in an analyzer's settings."""

import pytest

from tests.analyzers.tools import only, places, state, statuses

PATTERN = (
    r"(?P<path>.+?):(?P<line>\d+):(?P<column>\d+): (?P<severity>\w+) (?P<code>\w+) (?P<message>.+)"
)
LINT = """
    import glob, json, os, signal, sys

    form, *names = sys.argv[1:]
    with open("../calls", "a") as calls:
        print(*names, file=calls)
    found = [
        (name, number, line.index("TODO") + 1)
        for name in names or glob.glob("*.txt")
        for number, line in enumerate(open(name, encoding="utf-8"), 1)
        if "TODO" in line
    ]
    if "STRAY" in os.environ:
        found.append((os.environ["STRAY"], 1, 1))
    output = "".join(f"{name}:{line}:{at}: error T1 a thing to do\\n" for name, line, at in found)
    fault = os.environ.get("FAULT")
    if form == "sarif":
        results = [
            {
                "ruleId": "T1",
                "level": "error",
                "message": {"text": "a thing to do"},
                "locations": [{"physicalLocation": {
                    "artifactLocation": {"uri": name},
                    "region": {"startLine": line, "startColumn": at, "endColumn": at + 4},
                }}],
            }
            for name, line, at in found
        ]
        run = {
            "tool": {"driver": {"name": "lint"}},
            "columnKind": "unicodeCodePoints",
            "invocations": [{"executionSuccessful": fault != "unsuccessful"}],
            "results": results,
        }
        output = json.dumps({"version": "2.1.0", "runs": [] if fault == "no runs" else [run]})
    if fault == "hang":
        signal.pause()
    print({"silence": "", "half": output[:9], "prose": "Usage: lint\\n"}.get(fault, output), end="")
    if fault == "exception":
        raise KeyError("fell over")
    sys.exit(3 if fault == "exit" else int(bool(found)))
"""
both_formats = pytest.mark.parametrize("form", ["sarif", "lines"])


def set_up(project, form, words=("{files}",), **keys):
    project.script("lint.py", LINT)
    keys |= {"pattern": PATTERN} if form == "lines" else {}
    only(
        project, "house", command=["./lint.py", form, *words], format=form, files=["*.txt"], **keys
    )
    project.write("a.txt", "😀 TODO\n")


def last_call(project):
    return project.read("../calls").splitlines()[-1]


@both_formats
def test_a_command_gets_its_files_and_may_read_any(project, form):
    set_up(project, form)
    project.write("-b.txt", "fine\n")
    project.write("RULES.md", "")
    [finding] = project.check(expect=1).findings
    keys = ("sourceTool", "code", "severity", "line", "column", "endColumn", "freshness")
    assert [finding[key] for key in keys] == ["house", "T1", "error", 1, 3, 7, "fresh_indexed"]

    project.write("RULES.md", "something that it may read\n")
    assert state(project, "house") == "stale"
    project.write("-b.txt", "TODO\n")

    assert places(project.check(expect=1).findings) == [("-b.txt", "T1"), ("a.txt", "T1")]
    assert last_call(project) == "./-b.txt ./a.txt"


@both_formats
def test_without_files_it_is_project_wide(project, form):
    set_up(project, form, words=())
    project.check(expect=1)
    assert state(project, "house") == "fresh"

    project.write("lint.cfg", "something that it may read\n")
    assert statuses(project, "T1") == {"a.txt": "stale"}
    project.write("a.txt", "done\n")

    project.check(expect=0)
    assert statuses(project, "T1") == {"a.txt": "resolved"}


@pytest.mark.parametrize("program", [["./lint.py"], ["python", "lint.py"]])
def test_the_script_is_an_input(project, program):
    set_up(project, "sarif")
    only(project, "house", command=[*program, "sarif", "{files}"], files=["*.txt"])
    project.check(expect=1)

    project.edit("lint.py", '"TODO" in line', "False")

    assert state(project, "house") == "stale"
    project.check(expect=0)


@both_formats
def test_a_failed_command_resolves_nothing(project, form):
    set_up(project, form)
    project.check(expect=1)
    project.write("a.txt", "done\n")
    project.write("b.txt", "TODO\n")
    faults = {
        "silence": "exited with 1",
        "half": "exited with 1",
        "prose": "Usage",
        "exit": "with 3",
    }
    if form == "sarif":
        faults |= {"unsuccessful": "unsuccessful", "no runs": "no runs"}
    else:
        faults["exception"] = "it crashed: KeyError: 'fell over'"

    for fault, cause in faults.items():
        result = project.check(expect=2, env={"FAULT": fault})
        assert cause in result.sources["house"]["detail"]
    project.edit(".reef/config.toml", "files =", "timeout = 0.5\nfiles =")
    assert "timed out" in project.check(expect=2, env={"FAULT": "hang"}).sources["house"]["detail"]
    (project.root / "lint.py").unlink()
    assert "was not found" in project.check(expect=2).sources["house"]["detail"]

    assert statuses(project, "T1") == {"a.txt": "stale"}


def test_other_exit_codes_can_be_allowed(project):
    set_up(project, "lines", ok_exit_codes=[0, 3])

    assert places(project.check(expect=1, env={"FAULT": "exit"}).findings) == [("a.txt", "T1")]


@both_formats
@pytest.mark.parametrize("stray", ["other.cfg", "absent.txt", "a.txt"])
def test_a_report_on_a_file_that_it_was_not_given_is_kept(project, form, stray):
    set_up(project, form)
    project.write("a.txt", "fine\n")
    project.write("other.cfg", "x\n")
    project.check(expect=0)

    project.write("b.txt", "new\n")
    [finding] = project.check(expect=1, env={"STRAY": stray}).findings
    assert stray in finding["subjectId"] + finding["message"]

    project.write("b.txt", "changed\n")
    assert project.check(expect=0).findings == []


def test_columns_can_be_counted_in_bytes(project):
    project.write("a.txt", "😀 TODO\n")
    project.script("lint.py", "import sys; sys.exit('a.txt:1:6: note T1 on stderr')")
    only(project, "house", command=["./lint.py"], format="lines", pattern=PATTERN, columns="bytes")

    [finding] = project.check(expect=1).findings

    assert (finding["column"], finding["severity"]) == (3, "info")


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("mypi", {}, "Did you mean `mypy`?"),
        ("rules", {"command": ["x"]}, "reserved for Reef's own rules"),
        ("gitleaks", {"args": ["-v"]}, "needs a `command`"),
        ("ruff", {"format": "line"}, "Did you mean `lines`?"),
        ("ruff", {"bad_config": "("}, "`analyzers.ruff.bad-config` is not a regular expression"),
        ("ruff", {"implementation": "os:system"}, "only for Reef's own rules"),
        ("own", {"command": ["x", "--in={files}"]}, "a word of its own"),
        ("own", {"command": ["x"], "format": "lines"}, "go together"),
        ("own", {"command": ["x"], "pattern": "(?P<path>.+)"}, "go together"),
        ("own", {"command": ["x"], "format": "lines", "pattern": "("}, "not a regular expression"),
        ("own", {"command": ["x"], "format": "lines", "pattern": "(?P<lin>.)"}, "mean `line`?"),
        ("own", {"command": ["x"], "format": "lines", "pattern": ".+"}, "no group `path`"),
    ],
)
def test_a_mistake_in_the_settings_is_explained(project, name, keys, message):
    only(project, name, **keys)

    assert message in project.reef("check", expect=2).err


WRAPPER = """
    import os, sys
    with open({log!r}, "a") as log:
        print("ran", file=log)
    os.environ["FAULT"] = open("tools/mode").read().strip()
    os.execv("./lint.py", ["lint", "sarif", *(a for a in sys.argv[1:] if a.endswith(".txt"))])
"""


@pytest.mark.parametrize(
    ("log", "words", "keys"),
    [
        ("calls.log", ["{files}"], {}),
        ("calls.json", [], {"files": ["*.txt"]}),
        ("../outside", ["../outside", "{files}"], {"files": ["*.txt"]}),
    ],
)
def test_what_a_command_writes_is_no_input_and_what_it_reads_is(project, log, words, keys):
    set_up(project, "sarif")
    project.write("tools/mode", "")
    project.script("wrapper", WRAPPER.format(log=log))
    only(project, "house", command=["./wrapper", *words], **keys)
    for runs in (1, 2, 3):
        project.check(expect=1)
        assert state(project, "house") == "fresh"
        assert project.read(log).count("ran") == runs

    project.write("tools/mode", "exit")
    project.check(expect=2)
    project.write("tools/mode", "")
    project.check(expect=1)
    project.edit("lint.py", '"TODO" in line', "False")
    project.check(expect=0)


def test_configuration_that_is_saved_during_a_run_stays_an_input(project):
    set_up(project, "sarif")
    project.write("tools/mode", "")
    once = "\n    if not os.path.exists('../calls'): open('tools/mode', 'w').write(' ')"
    project.script("wrapper", WRAPPER.format(log="../log").replace("os, sys", f"os, sys{once}"))
    only(project, "house", command=["./wrapper", "{files}"], files=["*.txt"])
    project.check(expect=1)
    project.write("tools/mode", "exit")
    project.check(expect=2)
