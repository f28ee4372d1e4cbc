"""Where a result lies in its file, and what ties it to this version of the file."""

import hashlib

import pytest

from reef_lsp.model.report import Span, Tie
from reef_lsp.model.run import Outcome
from tests.analyzers.sarif.logs import location, region, result, run


@pytest.mark.parametrize(
    ("where", "flagged"),
    [
        (region(2, 7, 10), "two"),
        (region(2, 7), "two()"),
        (region(2), "😀; two()"),
        (region(2, 0, 0), "😀; two()"),
        (region(1, endLine=2), "one\n  😀; two()"),
        (region(1, 2, 1, endLine=2), "ne\n"),
        (region(2, 7, 3), "two()"),
        (region(2, 7, 99), "two()"),
        ({"charOffset": 11, "charLength": 3}, "two"),
        ({"charOffset": 11}, "two"),
        ({"byteOffset": 16, "byteLength": 3}, "two"),
        (region(1, charOffset=11, charLength=3), "one"),
    ],
)
def test_regions(folder, where, flagged):
    folder.write("a.txt", "\ufeffone\r\n  😀; two()\r\n")
    assert folder.flagged(folder.report(result("a.txt", where))) == flagged


@pytest.mark.parametrize(("kind", "column"), [("utf16CodeUnits", 4), ("unicodeCodePoints", 3)])
def test_the_declared_column_kind_is_used(folder, kind, column):
    folder.write("a.txt", "😀 x\n")
    report = folder.report(result("a.txt", region(1, column, column + 1)), columnKind=kind)
    assert report.span == Span(1, 3, 1, 4)


@pytest.mark.parametrize(
    ("where", "span"),
    [
        (None, None),
        ({"startLine": 0}, None),
        (region(1, 1, 1), Span(1, 1, 1, 1)),
        (region(1), Span(1, 1, 2, 1)),
        (region(1, 1), Span(1, 1, 2, 1)),
    ],
)
def test_a_blank_first_line_is_not_the_whole_file(folder, where, span):
    folder.write("a.txt", "\ntext\n")
    assert folder.report(result("a.txt", where)).span == span


ANALYZED = "def f(x):\n    y = eval(x)\n    return y\n"
EXACT = region(2, 9, 16, "eval(x)")
LINE = region(2, 9, 16, "    y = eval(x)\r\n")


@pytest.mark.parametrize(
    ("where", "now", "tie", "line"),
    [
        (region(2, 9, 16), ANALYZED, Tie.UNKNOWN, 2),
        (EXACT, ANALYZED, Tie.CURRENT, 2),
        (LINE, ANALYZED, Tie.CURRENT, 2),
        (region(2, 9, 16, "y = eval(x)"), ANALYZED, Tie.CURRENT, 2),
        (region(2, 9, 16, ANALYZED), ANALYZED.replace("\n", "\r\n"), Tie.CURRENT, 2),
        (region(2, 9, 16, "REDACTED"), ANALYZED, Tie.UNKNOWN, 2),
        (region(2, 9, 16, "y = ********"), ANALYZED, Tie.UNKNOWN, 2),
        (EXACT, "import os\n" + ANALYZED, Tie.OUTDATED, 3),
        (LINE, "\n\n" + ANALYZED, Tie.OUTDATED, 4),
        (EXACT, ANALYZED.replace("y =", "yy ="), Tie.OUTDATED, 2),
        (EXACT, "eval(x)", Tie.OUTDATED, 1),
        (EXACT, "\n" + ANALYZED * 2, Tie.MISPLACED, 2),
        (LINE, "\n" + ANALYZED * 2, Tie.MISPLACED, 2),
        (EXACT, ANALYZED.replace("eval", "exec"), Tie.MISPLACED, 2),
        (LINE, ANALYZED.replace("y =", "z ="), Tie.MISPLACED, 2),
        (LINE, ANALYZED.replace("(x)\n", "(x) + z\n"), Tie.UNKNOWN, 2),
        (region(40), ANALYZED, Tie.MISPLACED, 40),
        ({"charOffset": 400, "charLength": 1}, ANALYZED, Tie.MISPLACED, 4),
    ],
)
def test_a_snippet_ties_a_result_to_the_file(folder, where, now, tie, line):
    folder.write("a.py", now)
    report = folder.report(result("a.py", where))
    assert (report.tie, report.span.line) == (tie, line)
    assert tie is Tie.MISPLACED or folder.flagged(report) == "eval(x)"


@pytest.mark.parametrize("now", ["    y = eval(x) + z", "        y = eval(x)"])
def test_a_producer_that_quotes_whole_lines_must_match_them_whole(folder, now):
    folder.write("a.py", f"def f(x):\n{now}\n")
    assert folder.report(result("a.py", LINE), tool="Semgrep OSS").tie is Tie.MISPLACED


def test_a_secret_is_found_though_its_columns_are_off(folder):
    folder.write("a.env", "\nKEY=hunter2\n")
    assert (
        folder.report(result("a.env", region(2, 6, 12, "hunter2")), tool="gitleaks").tie
        is Tie.CURRENT
    )


@pytest.mark.parametrize(
    ("where", "now", "tie"),
    [
        (region(2, 9, 16), ANALYZED, Tie.CURRENT),
        (region(2, 9, 16), "\n" + ANALYZED, Tie.OUTDATED),
        (region(2, 9, 16), ANALYZED.replace("return", "yield"), Tie.MISPLACED),
        (EXACT, ANALYZED.replace("return", "yield"), Tie.OUTDATED),
    ],
)
def test_the_context_counts_too(folder, where, now, tie):
    folder.write("a.py", now)
    context = region(1, snippet=ANALYZED, endLine=3)
    report = folder.report(result(locations=[location("a.py", where, contextRegion=context)]))
    assert (report.tie, folder.flagged(report)) == (tie, "eval(x)")


def hashed(content, algorithm="sha-256"):
    digest = hashlib.new(algorithm.replace("-", ""), content.encode()).hexdigest()
    return [{"location": {"uri": "a.py"}, "hashes": {algorithm: digest.upper()}}]


@pytest.mark.parametrize("algorithm", ["sha-256", "sha-1", "md5"])
@pytest.mark.parametrize("there", ["\n", "\r\n"])
@pytest.mark.parametrize("here", ["\n", "\r\n"])
def test_a_hash_matches_whatever_the_line_ends(folder, algorithm, there, here):
    folder.write("a.py", ANALYZED.replace("\n", here))
    analyzed = ANALYZED.replace("\n", there)
    where = {"charOffset": analyzed.index("eval"), "charLength": 4}
    imported = folder.read(run(result("a.py", where), artifacts=hashed(analyzed, algorithm)))
    assert [(r.tie, folder.flagged(r)) for r in imported.reports] == [(Tie.CURRENT, "eval")]
    assert imported.unanalyzed == {}


@pytest.mark.parametrize(
    ("where", "tie"), [(EXACT, Tie.OUTDATED), (region(2), Tie.MISPLACED), (None, Tie.OUTDATED)]
)
def test_another_hash_is_never_current(folder, where, tie):
    folder.write("a.py", ANALYZED + "more()\n")
    assert folder.report(result("a.py", where), artifacts=hashed(ANALYZED)).tie is tie


@pytest.mark.parametrize(
    "artifacts", [hashed(ANALYZED), [{"location": {"uri": "a.py"}, "contents": {"text": ANALYZED}}]]
)
def test_a_clean_run_of_another_version_does_not_cover_the_file(folder, artifacts):
    folder.write("a.py", "changed()\n")
    assert folder.read(run(artifacts=artifacts)).unanalyzed["a.py"].outcome is Outcome.OUTDATED
