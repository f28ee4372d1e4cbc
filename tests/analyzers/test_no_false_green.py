"""An analyzer that could not do its job is reported, and resolves nothing."""

from tests.analyzers.tools import TOOLS, each, only, places, state, statuses
from tests.analyzers.wrapper import Wrapper
from tests.support.needs import linux_only

FAULTS = {
    "crash": "signal 9",
    "exception": "the analyzer fell over",
    "silence": "printed nothing",
    "prose": "All checks passed!",
    "half": "cut off",
    "lines": "exited with",
}


def assert_fails(project, tool, cause, **options):
    result = project.check(expect=2, **options)
    source = result.sources[tool.name]
    assert source["state"] == "failed"
    assert cause in source["detail"]
    assert [(f["subjectId"], f["status"]) for f in result.findings] == [(tool.file("a"), "stale")]


@each(but=["tsc5"])
def test_a_failed_run_resolves_nothing(project, tool):
    wrapper = Wrapper(project, tool)
    tool.set_up(project, executable=wrapper.path)
    project.check(expect=1)
    project.write(tool.file("a"), tool.clean)
    project.write(tool.file("b"), tool.flawed)
    project.write(tool.file("c"), tool.flawed)

    for fault, cause in FAULTS.items():
        assert_fails(project, tool, cause, env={"FAULT": fault})
    tool.choose(project, executable=wrapper.path, timeout=0.5)
    assert_fails(project, tool, "timed out after 0.5 seconds", env={"FAULT": "hang"})
    tool.choose(project, executable="no-such-analyzer")
    assert_fails(project, tool, "`no-such-analyzer` was not found")
    tool.choose(project)
    project.write(tool.config_file, tool.invalid)
    assert_fails(project, tool, "did not check this project")

    tool.configure(project)
    assert places(project.check(expect=1).findings) == [(tool.file(n), tool.code) for n in "bc"]


@each()
def test_a_syntax_error_is_named_and_resolves_nothing_that_it_hides(project, tool):
    tool.set_up(project)
    project.write(tool.file("b"), tool.flawed)
    project.check(expect=1)

    project.write(tool.file("a"), tool.broken)
    result = project.check()

    hides_other_files = tool.name in ("mypy", "tsc")
    assert result.code == 2 if hides_other_files else result.code in (1, 2)
    assert {f["subjectId"] for f in result.findings if "unchecked" in f["tags"]} == {tool.file("a")}
    assert result.sources[tool.name]["state"] != "fresh"
    assert statuses(project, tool.code) == {
        tool.file("a"): "stale",
        tool.file("b"): "stale" if hides_other_files else "open",
    }


@each("ruff", "biome", "oxlint", "bandit")
def test_a_file_that_is_not_utf8_is_not_taken_as_clean(project, tool):
    tool.set_up(project)
    project.write(tool.file("b"), tool.flawed)
    project.check(expect=1)

    project.write(tool.file("a"), b'x = "\xff"\n')
    result = project.check()

    assert result.code
    assert tool.file("a") in result.sources[tool.name]["detail"]
    assert statuses(project, tool.code) == {tool.file("a"): "stale", tool.file("b"): "open"}


@each("biome", "semgrep")
def test_a_file_that_is_too_large_for_the_analyzer_is_reported(project, tool):
    tool.set_up(project)
    project.write(tool.file("large"), tool.flawed + "\n" * 1_100_000)

    result = project.check(expect=2)

    assert tool.file("large") in result.sources[tool.name]["detail"]
    assert [f["subjectId"] for f in result.findings] == [tool.file("a")]


@each(but=["tsc5"])
def test_arguments_that_would_write_are_refused(project, tool):
    option = {
        "mypy": "--install-types",
        "pyright": "--createstub",
        "basedpyright": "--writebaseline",
        "bandit": "--output=x",
        "semgrep": "--autofix",
        "shellcheck": "--format=diff",
        "tsc": "--build",
        "biome": "--write",
    }.get(tool.name, "--fix")
    tool.set_up(project, args=[option])

    assert option in project.check(expect=2).sources[tool.name]["detail"]
    assert project.read(tool.file("a")) == tool.flawed


@linux_only("file names that are not UTF-8")
def test_a_name_that_the_analyzer_cannot_print_is_reported(project):
    tool = TOOLS["bandit"]
    tool.set_up(project)
    project.write("caf\udce9.py", tool.flawed)

    result = project.check(expect=2)

    assert "caf\\xe9.py" in result.sources["bandit"]["detail"]
    assert [f["subjectId"] for f in result.findings] == ["a.py"]


def test_semgrep_without_rules_is_not_started(project):
    wrapper = Wrapper(project, TOOLS["semgrep"])
    only(project, "semgrep", executable=wrapper.path)
    project.write("a.py", "repr(1)\n")

    assert "no rules" in project.check(expect=2).sources["semgrep"]["detail"]
    assert wrapper.calls() == []
    assert state(project, "semgrep") == "failed"
