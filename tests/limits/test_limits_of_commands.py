"""Under a cap on memory, an extreme file is handled or refused by name, and never called clean."""

import os

import pytest

from reef_lsp.analyzers.sarif.reader import MAX_LOG_BYTES
from tests.analyzers.sarif.logs import log, region, result, run
from tests.limits import extremes
from tests.limits.extremes import scanned

HANDLED = {
    "bundles": {"small.js": extremes.BUNDLE, "large.js": extremes.LARGE_BUNDLE},
    "indentation": {"deep.py": extremes.INDENTED, "deep.yml": extremes.INDENTED},
    "brackets": extremes.BRACKETS,
    "nonsense": {"noise.rs": extremes.NONSENSE},
    "dense": {"dense.c": "eval(a);\n" + "a=1;" * 90_000},
    "ambiguous": extremes.AMBIGUOUS,
    "heavy": extremes.HEAVY,
    "many lines": {"long.py": extremes.MANY_LINES},
    "many tokens": {"wide.js": "eval(a);" + "a," * 9_000_000},
}
REFUSED = {"large.py": (extremes.TOO_LARGE, "20,480 KB"), "long.py": (extremes.TOO_LONG, "lines")}


@pytest.mark.parametrize("files", HANDLED.values(), ids=HANDLED)
def test_every_finding_is_kept_where_it_is(project, capped, files):
    project.settings("detect = false\n")
    file, count = scanned(project, files)
    capped("ingest", file, expect=0)
    capped("index", expect=0)

    findings = capped("check", "--format=json", expect=1).findings

    assert len({f["identity"]["matchBasedId"] for f in findings}) == count
    lines = {path: content.split("\n") for path, content in files.items()}
    flagged = {
        lines[f["subjectId"]][f["line"] - 1][f["column"] - 1 : f["endColumn"] - 1] for f in findings
    }
    assert flagged == {"eval(a)"}


def test_a_file_that_overflows_the_stack_of_ruff_is_named_and_spoils_no_other(project, capped):
    (project.root / "ruff.toml").unlink()  # it takes the default rules
    project.write("app.py", "import os\n")
    project.write("deep.py", "x = " + " + ".join(['"a"'] * 20_000))
    result = capped("check", "--format=json", expect=2)
    assert [f["code"] for f in result.findings] == ["F401"]
    assert "did not check deep.py (it is nested too deeply" in result.err


def test_an_ack_on_a_minified_line_hides_one_finding(project, capped):
    project.write("bundle.py", extremes.PYTHON_BUNDLE)
    before = capped("check", "--format=json", "bundle.py", expect=1).findings
    capped("ack", before[1000]["findingId"], "--reason", "Reviewed", expect=0)

    after = capped("check", "--format=json", "bundle.py", expect=1).findings

    assert len(before) == 2000
    assert [f["column"] for f in after] == [f["column"] for f in before if f is not before[1000]]


def test_thousands_of_twins_on_an_edited_line_are_all_still_shown(project, capped):
    project.settings("detect = false\n")
    capped("ingest", scanned(project, {"twins.js": "eval(a);" * 5000})[0], expect=0)
    project.edit("twins.js", "eval", "start();eval")

    findings = capped("check", "--format=json", expect=1).findings

    assert [f["status"] for f in findings] == ["stale"] * 5000


def test_a_file_past_a_limit_is_named_and_the_others_are_checked(project, capped):
    for name, (content, _) in REFUSED.items():
        project.write(name, content.encode())
        result = capped("check", "--format=json", expect=2)
        assert name in result.sources["ruff"]["detail"]
        assert REFUSED[name][1] in result.sources["ruff"]["detail"]
        assert [f["subjectId"] for f in result.findings] == ["app.py"]
        index = capped("index", expect=0)
        assert name in index.out + index.err
        (project.root / name).unlink()


def test_an_imported_finding_in_such_a_file_is_not_lost(project, capped):
    project.settings("detect = false\n")
    file, count = scanned(project, {name: content for name, (content, _) in REFUSED.items()})
    capped("ingest", file, expect=0)
    assert len(capped("findings", "--format=json", expect=0).findings) == count


@pytest.mark.parametrize("content", [extremes.INDENTED, extremes.BRACKETS["deep.py"]], ids=len)
def test_code_that_is_too_deep_for_python_is_not_clean(project, capped, content):
    project.write("deep.py", content.encode())
    result = capped("check", "--format=json", expect=1)
    assert {f["subjectId"] for f in result.findings} == {"app.py", "deep.py"}


@pytest.mark.parametrize(
    ("size", "cause"),
    [(MAX_LOG_BYTES + 1, "limit of 1 GB"), (MAX_LOG_BYTES - 1, "memory"), (0, "nested more than")],
)
def test_a_log_past_a_limit_is_refused_and_resolves_nothing(project, capped, size, cause):
    project.settings("detect = false\n")
    file = project.folder / "scan.sarif"
    file.write_bytes(log(run(result("app.py", region(2)))))
    capped("ingest", file, expect=0)
    file.write_bytes(log(run(properties="DEEP")).replace(b'"DEEP"', b"[" * 10**6 + b"]" * 10**6))
    if size:
        os.truncate(file, size)

    error = capped("ingest", file, expect=2).err

    assert "scan.sarif" in error
    assert cause in error
    assert [f["status"] for f in project.findings()] == ["open"]
