"""Analyzers run at the same time, but no more of them than there are cores."""

import io
import threading

from reef_lsp.cli.progress import Progress
from reef_lsp.engine.sources import running


def test_as_many_run_as_there_are_cores(monkeypatch):
    monkeypatch.setattr(running, "cores", lambda: 3)
    meeting, threads = threading.Barrier(3, timeout=120), set()

    def job():
        threads.add(threading.get_ident())
        meeting.wait()

    running._in_parallel([job] * 9)

    assert len(threads) == 3


def test_each_has_a_line_while_it_runs(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    progress, erase = Progress(), "\x1b[F\x1b[K"

    for source, done in (("a", False), ("b", False), ("a", True), ("b", True)):
        progress(source, done)

    a, b = "Running a...\n", "Running b...\n"
    assert terminal.getvalue() == a + erase + a + b + erase * 2 + b + erase
