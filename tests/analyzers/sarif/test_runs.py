"""Which earlier findings a run may replace: its channel, and what it admits to not having done."""

import pytest

from reef_lsp.model.report import Tag
from reef_lsp.model.run import FileOutcome, Outcome, SourceKey
from tests.analyzers.sarif.logs import location, log, result, run


def test_each_run_has_its_channel(folder):
    runs = log(
        run(tool="Semgrep OSS"),
        run(tool="ESLint", automationDetails={"id": "web/unit/2026-01-01"}),
        run(tool="Bandit", automationDetails={"id": "nightly"}),
    )
    assert [imported.source_key for imported in folder.read_bytes(runs)] == [
        SourceKey("semgrep", True),
        SourceKey("eslint", True, "web/unit"),
        SourceKey("bandit", True),
    ]


def test_codeql_has_one_category_for_each_language(folder):
    packs = run(tool="CodeQL")
    packs["tool"]["extensions"] = [{"name": "codeql/python-queries"}, {"name": "codeql/util"}]
    runs = log(
        packs,
        run(tool="CodeQL", rules=[{"id": "py/unused-import"}, {"id": "acme/custom"}]),
        run(result(ruleId="py/unused-import"), tool="CodeQL"),
        run(tool="CodeQL", properties={"semmle.sourceLanguage": "python"}),
        run(tool="CodeQL", rules=[{"id": "js/xss"}]),
    )
    categories = [imported.source_key.category for imported in folder.read_bytes(runs)]
    assert categories == [*["language:python"] * 4, "language:javascript"]


def notified(text, level="error", uri=None, successful=True):
    notification = {"level": level, "message": {"text": text}}
    notification["locations"] = [location(uri)] if uri else []
    invocation = {"executionSuccessful": successful, "toolExecutionNotifications": [notification]}
    return {"invocations": [invocation]}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"invocations": [{"executionSuccessful": False}]}, "marked as unsuccessful"),
        (notified("Out of memory.", successful=False), "unsuccessful: Out of memory."),
        (notified("Bad rule.\nTraceback"), "an error: Bad rule."),
        (
            notified("Timeout somewhere", "warning") | {"tool": "semgrep"},
            "Time",
        ),
        ({"results": None}, "no `results`"),
        ({"externalPropertyFileReferences": {"results": [{}]}}, "other files"),
    ],
)
def test_a_run_that_did_not_finish_says_why(folder, fields, cause):
    assert cause in folder.read(run(**fields)).failure


@pytest.mark.parametrize(
    "fields",
    [{}, notified("Old option.", "warning", "a.py"), notified("Syntax error", "note", "a.py")],
)
def test_remarks_do_not_limit_a_run(folder, fields):
    folder.write("a.py")
    imported = folder.read(run(**fields))
    assert (imported.failure, imported.unanalyzed) == (None, {})


@pytest.mark.parametrize(
    ("text", "level", "outcome"),
    [
        ("Permission denied", "error", Outcome.FAILED),
        ("Timed out", "warning", Outcome.FAILED),
        ("Syntax error", "warning", Outcome.UNPARSED),
    ],
)
@pytest.mark.parametrize("uri", ["p/a.py", "/ci/p/a.py", "a.py"])
def test_a_file_named_by_an_error_is_not_covered(folder, text, level, outcome, uri):
    folder.write("p/a.py")
    imported = folder.read(run(**notified(text, level, uri)))
    assert (imported.failure, imported.unanalyzed) == (None, {"p/a.py": FileOutcome(outcome, text)})


def test_a_syntax_error_cannot_be_suppressed(folder):
    folder.write("a.py")
    broken = result("a.py", ruleId="invalid-syntax", suppressions=[{"kind": "external"}])
    imported = folder.read(run(broken, tool="ruff"))
    assert [(r.tags, r.suppression) for r in imported.reports] == [((Tag.UNCHECKED,), None)]
    assert imported.unanalyzed["a.py"].outcome is Outcome.UNPARSED
