"""The rows that are measured in an editor."""

import shutil
from statistics import median, quantiles

import servers
from table import memory, ratio, row
from terminal import Bench, Project

_EDITS, _WARMING = 10_000, 1_000
_SMALL_FILE = "django/core/signing.py"
_FLAT = 2  # MB


def _lint(project: Project) -> float:
    return median(project.lint() for _ in range(50))


def editing(bench: Bench) -> None:
    project = bench.django()
    with servers.reef_server(project) as editor:
        waits = servers.keystrokes(project, editor)
        acks = servers.acks(editor, "statement")
        editor.settle()
        lint = _lint(project)
        ratio("Keystroke, median", (median(waits), lint), "lint", 2)
        ratio("Keystroke, p95", (quantiles(waits, n=20)[-1], lint), "lint", 4)
        ratio("Editor ack", (median(acks), lint), "lint", 4)
        memory("Server memory", editor.megabytes(), 120)
        ratio("Editor ack of scope `flow`", (median(servers.acks(editor, "flow")), lint), "lint", 4)
        editor.settle()
        memory("Server memory after those", editor.megabytes(), 120)
    if shutil.which("efm-langserver"):
        with servers.rival(project, servers.efm_command(project.root.parent)) as editor:
            theirs = servers.keystrokes(project, editor)
        ratio("Keystroke, beside efm-langserver", (median(waits), median(theirs)), "its", 1)
    else:
        row("Keystroke, beside efm-langserver", "not measured: it is not installed")


def editing_tenfold(bench: Bench) -> None:
    project = bench.django(10)
    with servers.reef_server(project) as editor:
        keystroke = median(servers.keystrokes(project, editor))
        editor.settle()
        ratio("At 10x: keystroke, median", (keystroke, _lint(project)), "lint")
        memory("At 10x: server memory", editor.megabytes(), 250)


def editing_long(bench: Bench) -> None:
    project, sizes = bench.django(), []
    with servers.reef_server(project) as editor:
        for number in servers.edits(editor, project.root / _SMALL_FILE, _EDITS):
            if number in (_WARMING, _EDITS):
                editor.settle()
                sizes.append(editor.megabytes())
    early, late = sizes
    work = f"Server memory, from edit {_WARMING:,} to edit {_EDITS:,}"
    row(work, f"{early:.1f} to {late:.1f} MB", f"{_FLAT} MB more", late - early <= _FLAT)


PARTS = (editing, editing_tenfold, editing_long)
