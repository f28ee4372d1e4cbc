"""What real tools write: ruff as it runs now, others as recorded, and third-party samples."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from reef_lsp.model.report import Span, Tie
from reef_lsp.model.run import Outcome
from tests.analyzers.sarif.logs import RECORDED, location, region, result

SAMPLES = Path(__file__).parents[4] / "shared" / "data" / "sarif"


@pytest.fixture
def project(folder):
    shutil.copytree(RECORDED / "project", folder.root, dirs_exist_ok=True)
    return folder


def recorded(folder, tool):
    (imported,) = folder.read_bytes((RECORDED / "logs" / f"{tool}.sarif").read_bytes())
    return imported


def ruff(folder, select):
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--exit-zero"]
    command += ["--output-format", "sarif", "--select", select]
    (imported,) = folder.read_bytes(subprocess.check_output(command, cwd=folder.root))
    return imported


@pytest.mark.parametrize(
    ("tool", "code", "suffix", "flagged", "tie"),
    [
        ("ruff", "S307", "py", "eval(missing)", Tie.UNKNOWN),
        ("bandit", "B307", "py", "eval(missing)", Tie.CURRENT),
        ("semgrep", "no-eval", "py", "eval(missing)", Tie.CURRENT),
        ("eslint", "no-debugger", "js", "debugger;", Tie.UNKNOWN),
        ("biome", "lint/suspicious/noDebugger", "js", "debugger;", Tie.UNKNOWN),
        ("oxlint", "eslint(no-debugger)", "js", "debugger;", Tie.UNKNOWN),
    ],
)
def test_positions_are_exact_and_broken_files_uncovered(project, tool, code, suffix, flagged, tie):
    imported = ruff(project, code) if tool == "ruff" else recorded(project, tool)
    reports = [report for report in imported.reports if report.code == code]
    assert imported.source_key.source == tool
    assert sorted((report.path, report.span.line) for report in reports) == [
        (f"bom.{suffix}", 1),
        (f"bom.{suffix}", 2),
        (f"café menu.{suffix}", 3),
    ]
    assert {(project.flagged(report), report.tie) for report in reports} == {(flagged, tie)}
    outcomes = {path: file.outcome for path, file in imported.unanalyzed.items()}
    assert outcomes == {f"broken.{suffix}": Outcome.UNPARSED}


def test_bandits_range_and_snippet_of_a_long_call_are_repaired(project):
    (report,) = (report for report in recorded(project, "bandit").reports if report.code == "B602")
    assert (report.span, report.tie) == (Span(5, 12, 10, 6), Tie.CURRENT)


def test_a_string_that_bandit_flags_in_a_long_call_is_on_its_own_line(folder):
    folder.write("a.py", 'bind(1,\n     2,\n     "0.0.0.0",\n     3)\n')
    where = location("a.py", region(1, 6, 15, endLine=2), contextRegion=region(2, endLine=4))
    report = folder.report(result(locations=[where]), tool="Bandit")
    assert folder.flagged(report) == '"0.0.0.0"'


def test_ruffs_fix_is_kept(folder):
    folder.write("a.py", "import os\n")
    (report,) = ruff(folder, "F401").reports
    assert [(edit.span, edit.text) for edit in report.fixes[0].edits] == [(Span(1, 1, 2, 1), "")]


@pytest.mark.parametrize("first", ["x = 1\n", "%%bash\n"])
def test_ruffs_lines_in_a_notebook_are_found_in_its_json(folder, first):
    code = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
    cells = [
        code | {"source": [first, "y = 2\n"]},
        {"cell_type": "markdown", "metadata": {}, "source": ["Some\n", "prose"]},
        code | {"source": []},
        code | {"source": ["z = 3\n", "print(missing)\n", "w = 4"]},
    ]
    text = json.dumps(
        {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1
    )
    folder.write("a.ipynb", text)
    (report,) = ruff(folder, "F821").reports
    assert folder.flagged(report) == (text if "%%" in first else "missing")


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the third-party logs are not in ../shared/data")
def test_third_party_logs(folder):
    expected = json.loads((SAMPLES / "expected.json").read_bytes())
    read = {name: folder.read_bytes((SAMPLES / name).read_bytes()) for name in expected}
    for name, runs in read.items():
        sources = list(dict.fromkeys(run.source_key.source for run in runs))
        assert sources == [tool.lower() for tool in expected[name]["tools"]], name
        assert sum(len(run.reports) for run in runs) == expected[name]["findings"], name
    failed = [name for name, runs in read.items() if any(run.failure for run in runs)]
    assert failed == ["logs/execution-error.sarif"]


def test_an_error_whose_file_cannot_be_told_fails_the_run(project):
    (project.root / "broken.py").rename(project.root / "other.py")
    assert "Syntax error" in recorded(project, "semgrep").failure
