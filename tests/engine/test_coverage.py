"""Exit 0 says who checked what, and is refused where nothing looked."""

import json

from tests.support.needs import need
from tests.support.samples import ingest, only
from tests.tools.calling import call

NO_RESULTS = json.dumps(
    {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "house"}}, "results": []}]}
)


def house(project, files, body=""):
    project.script("lint", f"{body}\nprint({NO_RESULTS!r})")
    project.settings(f'[analyzers.house]\ncommand = ["./lint"]\nfiles = ["{files}"]\n')


def test_every_check_ends_with_its_coverage(project):
    project.write("ruff.toml", 'extend-exclude = ["old"]\n')
    for path in ("a.py", "b.py", "old/c.py"):
        project.write(path, "x = 1\n")
    for path in ("main.go", "util.go"):
        project.write(path, "package main\n")
    project.write("README.md", "Prose is no language.\n")

    *_, checked, unchecked = project.reef("check", expect=0).out.splitlines()
    assert checked == "Checked: ruff 2 files (1 left out by its configuration)."
    assert unchecked.startswith("Nothing checks Go (2 files): ")
    assert checked in project.reef("check", "--format=github", expect=0).err

    coverage = project.check(expect=0).json["coverage"]
    ruff = only(coverage["sources"], name="ruff")
    assert (ruff["checkedFiles"], ruff["excludedFiles"]) == (2, 1)
    assert only(coverage["uncheckedLanguages"], language="Go", files=2)["advice"] in unchecked
    assert project.check("a.py", expect=0).json["coverage"]["uncheckedLanguages"] == []

    ingest(project, ("main.go", "main"))
    assert project.check(expect=1).json["coverage"]["uncheckedLanguages"] == []


def test_a_check_of_nothing_has_no_answer_even_after_a_run(project):
    project.write("a.py", "x = 1\n")
    project.check(expect=0)
    (project.root / "a.py").unlink()
    assert "nothing was checked" in project.check(expect=2).err


def test_a_configured_source_has_to_check_a_file(project):
    project.write("a.py", "x = 1\n")
    project.write("src/a.txt", "x\n")
    house(project, "src/*.txt")
    project.check(expect=0)
    (project.root / "src").rename(project.root / "app")
    assert "house is configured, and checks no file" in project.check(expect=2).err
    project.check("a.py", expect=0)
    project.check("--source=ruff", expect=0)


def test_a_source_that_vanishes_is_named_with_what_it_leaves(project):
    project.write("a.py", "import os\nimport re\n")
    project.write("a.txt", "x\n")
    project.check(expect=1)
    project.ack("a.py:1")
    house(project, "*.txt")
    project.settings("detect = false\n" + project.read(".reef/config.toml"))

    said = project.reef("check", expect=0).out
    assert "ruff no longer runs here, which leaves 2 findings and 1 ack unchecked" in said
    absent = project.clone().check(expect=0).json["coverage"]["absentSources"]
    assert absent == [{"name": "ruff", "findings": 0, "acks": 1}]

    project.reef("forget", "ruff", expect=0)
    project.reef("unack", project.acks()[0]["ackId"], expect=0)
    assert project.check(expect=0).json["coverage"]["absentSources"] == []
    project.reef("forget", "house", expect=2)


def test_each_way_to_ask_for_fresh_results_runs_the_analyzer(project):
    runs = project.folder / "runs"
    project.write("a.txt", "x\n")
    house(project, "*.txt", f"open({str(runs)!r}, 'a').write('.')")
    for _ in range(2):
        project.check(expect=0)
        call(project, "diagnostic_refresh")
        call(project, "project_findings", freshnessPolicy="require_fresh")
        call(project, "project_findings")
    assert runs.read_text() == "." * 6


def test_a_file_that_another_program_keeps_writing_leaves_the_answer(project):
    project.write("a.txt", "x\n")
    house(project, "*.txt", "import os; open(f'{os.getpid()}.tmp', 'w')")
    project.check(expect=0)


def test_what_a_sparse_checkout_leaves_out_is_counted(project):
    project.write("in/a.py", "x = 1\n")
    project.write("out/b.py", "import os\n")
    project.commit()
    project.git("sparse-checkout", "set", "in")
    assert "Not checked out, so not checked: 1 tracked file." in project.reef("check", expect=0).out
    assert project.check("in", expect=0).json["coverage"]["absentFiles"] == 0


def test_a_clean_log_checks_the_language_of_its_tool(project):
    project.write("main.go", "package main\n")
    project.write("a.rb", "x = 1\n")
    for tool in ("golangci-lint", "CodeQL"):
        ingest(project, tool=tool)
    unchecked = project.check(expect=0).json["coverage"]["uncheckedLanguages"]
    assert [each["language"] for each in unchecked] == ["Ruby"]


def test_an_analyzer_that_is_there_is_not_the_one_to_add(project):
    project.write("ruff.toml", 'exclude = ["*.py"]\n')
    project.write("a.py", "x = 1\n")
    assert "(1 file): see the configuration of ruff." in project.reef("check", expect=2).out


def test_a_stale_log_alone_checks_nothing(project):
    project.write("main.go", "package main\n")
    ingest(project)
    project.check(expect=0)
    project.write("main.go", "package other\n")
    assert "nothing was checked" in project.check(expect=2).err
    project.write("a.py", "x = 1\n")
    assert "stale" in project.check(expect=0).err


def test_files_outside_every_package_are_counted(project):
    for path in ("a/.shellcheckrc", "b/.shellcheckrc"):
        project.write(path, "")
    for path in ("a/x.sh", "b/y.sh"):
        project.write(path, "#!/bin/sh\ntrue\n")
    need("shellcheck")
    assert "shellcheck 2 files." in project.reef("check", expect=0).out
    (project.root / "b/.shellcheckrc").unlink()
    assert "shellcheck 1 file (1 left out" in project.reef("check", expect=0).out


def test_a_path_is_not_called_unclaimed_when_its_source_failed(project):
    project.write("a.txt", "x\n")
    house(project, "*.txt", "raise SystemExit(3)")
    assert "no source checks" not in project.check("a.txt", expect=2).err
