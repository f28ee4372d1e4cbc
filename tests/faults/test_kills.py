"""`kill -9` at seeded moments, each time from the same start."""

import contextlib
import os
import random
import shutil
import signal
import sys
from pathlib import Path

import pytest

from tests.agents.governed import shell
from tests.faults.projects import Saved, current, decisions, fill, function
from tests.faults.rigged import IS_LONG, rigged
from tests.lsp.peer import until
from tests.support.project import RUFF

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and O_TMPFILE")


def first_check(project):
    shutil.rmtree(project.home)
    return ["check"]


def check(project):
    project.write("m1.py", function("new") + function("f1_0"))
    (project.root / "m2.py").rename(project.root / "moved.py")
    return ["check"]


def ingest(project):
    log = project.folder / "log.sarif"
    log.write_text(project.run(RUFF, "check", "--no-cache", "--output-format=sarif").out)
    return ["ingest", str(log)]


def ack(project):
    return ["ack", "m1.py:2", "m1.py:7", "m2.py:2", "m3.py:12", "--reason", "In bulk"]


def tidy(project):
    project.ack("m1.py:2", "m1.py:7", "m2.py:2", "m2.py:7", "m2.py:12")
    project.write("m1.py", function("f1_2"))
    (project.root / "m2.py").rename(project.root / "moved.py")
    project.check(expect=1)
    return ["acks", "tidy"]


def gc(project):
    project.write("m1.py", "")
    project.check(expect=1)
    return ["gc", "--older-than=0"]


def run(project):
    fix = shell("sed -i 's/eval(/int(/' m1.py")
    ids = [f"--finding={f['findingId']}" for f in project.findings("m1.py")]
    return ["run", "Fix it", *ids, "--worker-command", fix]


def processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            signs = os.readlink(process / "cwd").encode() + (process / "environ").read_bytes()
            if os.fsencode(folder) in signs:
                found.append((process / "cmdline").read_bytes())
    return found


def suppressed(rows):
    return {row[:2] for row in rows if "suppressed" in row}


@pytest.mark.parametrize(
    ("scene", "kills"),
    [(first_check, 2), (check, 3), (ingest, 2), (ack, 4), (tidy, 4), (gc, 2), (run, 2)],
)
def test_a_kill_loses_nothing_and_leaves_nothing(project, scene, kills):
    fill(project).check(expect=1)
    project.ack("m0.py:2", "m0.py:12")
    confirmed = decisions(project)
    command = scene(project)
    saved = Saved(project)
    held = suppressed(current(project))
    saved.restore()
    whole = rigged(project, *command, count_steps=str(project.folder / "steps"))
    assert whole.code == (command == ["check"]), whole.out + whole.err
    steps = int((project.folder / "steps").read_text())
    outcome, files = current(project), len(decisions(project))

    chance, killed = random.Random(scene.__name__), 0
    kills = 50 if IS_LONG else kills
    for number in range(kills):
        saved.restore()
        step = int((number + chance.random()) / kills * steps)
        moment = step, chance.choice([0, chance.uniform(0, 0.002)])
        killed += rigged(project, *command, kill_at=moment).code == -signal.SIGKILL
        until(lambda: not processes_in(project.folder), lambda: processes_in(project.folder))

        verified = project.reef("verify")
        assert (verified.code, verified.err) == (0, ""), (moment, verified.out)
        assert confirmed.items() <= decisions(project).items(), moment
        assert not [name for name in decisions(project) if "/." in name], moment
        if command[0] != "check":
            assert held <= suppressed(current(project)) <= suppressed(outcome), moment
        if scene is not run:
            project.reef(*command, expect=whole.code)
        assert (current(project), len(decisions(project))) == (outcome, files), moment
    assert killed >= kills / 2  # a delayed signal can come too late
    print(f"{scene.__name__}: {killed} kills in {steps} steps")
