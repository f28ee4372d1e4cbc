import errno
import os
import subprocess
import sys

import pytest

from reef_lsp.evidence import EvidenceError
from reef_lsp.evidence.log import Log, is_being_written, read_log
from reef_lsp.system import scratch
from tests.support.needs import posix_only

HOLDER = """
import os, sys
from pathlib import Path
from reef_lsp.evidence import Ref
from reef_lsp.evidence.log import Log
from reef_lsp.system.scratch import scratch_folder
with scratch_folder() as folder, Log(folder / "log") as log:
    log.append("note", [Ref("run", "1")], {})
    print(folder.name, flush=True)
    sys.stdin.read()
    os._exit(1)
"""


def test_locks_hold_against_another_process_and_end_with_it(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with subprocess.Popen([sys.executable, "-c", HOLDER], stdin=-1, stdout=-1, text=True) as holder:
        folder = tmp_path / holder.stdout.readline().strip()
        assert (list(scratch.abandoned()), is_being_written(folder / "log")) == ([], True)
        assert len(list(read_log(folder / "log"))) == 1
        with pytest.raises(EvidenceError, match="another process is writing"):
            Log(folder / "log")
    assert (list(scratch.abandoned()), is_being_written(folder / "log")) == ([folder], False)
    with Log(folder / "log") as log:
        assert log.length == 1


@posix_only("flock")
def test_a_folder_that_cannot_itself_be_locked_is_locked_all_the_same(tmp_path, monkeypatch):
    flock = pytest.importorskip("fcntl").flock

    def as_on_nfs(descriptor, how):
        if os.path.isdir(descriptor):
            raise OSError(errno.EBADF, "Bad file descriptor")
        flock(descriptor, how)

    monkeypatch.setattr("fcntl.flock", as_on_nfs)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with scratch.scratch_folder() as folder, scratch.locked(folder, 0) as is_held:
        assert (is_held, list(folder.iterdir())) == (False, [])
    assert list(tmp_path.iterdir()) == []


@posix_only("flock")
def test_without_locks_nothing_goes_on_as_if_it_had_one(tmp_path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", no_locks)
    (tmp_path / "store").mkdir()
    refusal = pytest.raises(scratch.ReefError, match="cannot be locked: No locks")
    with refusal, scratch.locked(tmp_path / "store", 0):
        pass
    with pytest.raises(OSError, match="No locks"):
        Log(tmp_path / "log")
