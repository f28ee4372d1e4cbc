"""The rows that are measured in an editor."""

import shutil
import statistics
from importlib.metadata import version

import corpus
import servers
from table import memory, ratio, row
from terminal import RUFF, Bench


def editing(bench: Bench) -> None:
    project = bench.django()
    with servers.reef_server(project) as editor:
        waits = servers.keystrokes(project, editor)
        lint = statistics.median(project.lint() for _ in range(50))
        keystroke = statistics.median(waits)
        ratio("Keystroke, median", (keystroke, lint), "lint", 2)
        ratio("Keystroke, p95", (statistics.quantiles(waits, n=20)[-1], lint), "lint", 4)
        ratio("Editor ack", (statistics.median(servers.quick_fixes(editor)), lint), "lint", 4)
        idle = servers.idle_share(editor)
        memory("Server memory", editor.megabytes(), 120)
        row("Server CPU when idle", f"{idle:.2%}", "1%", idle < 0.01)
    if shutil.which("efm-langserver"):
        efm = servers.rival(project, servers.efm_command(project.root.parent))
        ratio("Keystroke, beside efm-langserver", (keystroke, efm), "its", 1)
    else:
        row("Keystroke, beside efm-langserver", "not measured: it is not installed")
    pylsp = servers.rival(project, [corpus.pylsp(bench.cache, version("ruff"))], 15)
    ratio("Keystroke, beside python-lsp-server", (keystroke, pylsp), "its")
    own = servers.rival(project, [RUFF, "server"])
    ratio("Keystroke, beside `ruff server`", (keystroke, own), "its")


def editing_tenfold(bench: Bench) -> None:
    project = bench.django(10)
    with servers.reef_server(project) as editor:
        keystroke = statistics.median(servers.keystrokes(project, editor))
        lint = statistics.median(project.lint() for _ in range(50))
        ratio("At 10x: keystroke, median", (keystroke, lint), "lint")
        memory("At 10x: server memory", editor.megabytes(), 250)


PARTS = (editing, editing_tenfold)
