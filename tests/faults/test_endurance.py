"""Many edits and saves against one language server."""

import contextlib
import re
import sqlite3
import sys
from functools import partial
from pathlib import Path

import pytest

from reef_lsp.engine.workspace import Workspace
from reef_lsp.files.disk import digest_of
from reef_lsp.model import clock
from reef_lsp.model.run import SourceKey
from reef_lsp.store import resolved
from reef_lsp.store.store import Store
from tests.faults.projects import fill, function, state
from tests.faults.rigged import IS_LONG
from tests.lsp.peer import Peer


def resident_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1000


def stored(project):
    """The bytes in use, and the length of the chain."""
    with contextlib.closing(sqlite3.connect(state(project) / "reef.db")) as db:
        pages = "(page_count - freelist_count) * page_size, (SELECT COUNT(*) FROM chain)"
        sources = "pragma_page_count, pragma_freelist_count, pragma_page_size"
        return db.execute(f"SELECT {pages} FROM {sources}").fetchone()


def has_recorded(store, text):
    return store.results.coverage(SourceKey("ruff"))["m0.py"].digest == digest_of(text.encode())


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_memory_stays_flat_and_the_store_grows_only_by_its_chain(project):
    fill(project).check(expect=1)
    store = Store(state(project))
    edits, samples = 10_000 if IS_LONG else 30, []
    with contextlib.closing(Peer(project.root, project.env)) as editor:
        editor.initialize().open("m0.py")
        for number in range(1, edits + 1):
            # Every other edit brings a finding that was never there before, and the next fixes it.
            has_new = number % 2
            text = function("steady") + (function(f"new{number}") if has_new else f"n = {number}\n")
            editor.type("m0.py", text)
            editor.shows("m0.py", *["S307"] * (1 + has_new))
            project.write("../saved.py", text).replace(project.root / "m0.py")
            editor.about("didSave", "m0.py")
            editor.until(partial(has_recorded, store, text))  # so that no save is skipped
            if number % (edits // 10) == 0:
                editor.received.clear()
                samples.append((number, resident_mb(editor.process), *stored(project)))
                print("{} edits: {:.1f} MB resident, {} bytes, {} records".format(*samples[-1]))
    (_, memory, size, records), (_, last_memory, last_size, last_records) = samples[1], samples[-1]
    assert last_records - records >= edits * 0.8
    assert last_memory - memory < 10
    assert last_size - size < (last_records - records) * 1500 + 100_000
    project.reef("verify", expect=0)


def test_a_file_keeps_only_its_latest_resolved_findings_and_a_large_batch_whole(
    project, monkeypatch
):
    fill(project, files=2, functions=8)
    seconds = (f"2030-01-01T00:{n // 60:02}:{n % 60:02}Z" for n in range(3600))
    monkeypatch.setenv("REEF_HOME", str(project.home))
    monkeypatch.setattr(resolved, "RESOLVED_PER_FILE", 3)
    monkeypatch.setattr(clock, "now", lambda: next(seconds))
    workspace = Workspace(project.root, consent=True)
    workspace.run().view()
    project.write("m1.py", "")
    for number in range(7):
        for text in ("", function(f"new{number}")):
            project.write("m0.py", text)
            workspace.run().view()
    history = [(f.report.path, f.anchor.symbol) for f in workspace.snapshot().view().history]
    assert sorted(name for path, name in history if path == "m0.py") == ["new3", "new4", "new5"]
    assert sum(path == "m1.py" for path, _ in history) == 8
