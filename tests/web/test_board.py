"""The page's view reuses its work when only acks change, and must still be the one answer."""

import random
import shutil

import pytest

from reef_lsp.engine import wire
from reef_lsp.engine.workspace import Workspace
from reef_lsp.web.board import Board

BODY = "def {0}(x):\n    y = eval(x + '{1}')\n    return eval(y)\n"


def said(view):
    findings = list(map(wire.finding_json, view.findings))
    return findings, wire.acks_json(view), view.baseline, view.sources


@pytest.fixture
def board(project, monkeypatch):
    monkeypatch.setenv("REEF_HOME", str(project.home))
    project.settings('[analyzers.ruff]\nargs = ["--select", "S307"]\n')
    for name in "abc":
        project.write(f"{name}.py", BODY.format(name, name) + BODY.format("same", ""))
    project.check()
    return Board(Workspace(project.root))


def shown(board, project):
    with board.look() as look:
        assert said(look.view) == said(Workspace(project.root).view())
        return look.view


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_a_fresh_view_after_any_steps(project, board, seed):
    rng, other = random.Random(seed), Workspace(project.root, consent=True)

    def ack():
        if found := [f for f in other.view().findings if f.status == "open"]:
            other.ack([rng.choice(found).id], "Reviewed")

    def lose_an_ack():
        for file in project.ack_files()[:1]:
            file.unlink()

    def edit():
        name = rng.choice("abcd")
        project.write(f"{name}.py", BODY.format(rng.choice(["same", name]), rng.choice("abc")))

    def baseline():
        project.reef("baseline", expect=0)
        shown(board, project)
        lose_an_ack()
        shown(board, project)
        shutil.rmtree(project.root / ".reef/baseline", ignore_errors=True)

    steps = [*[ack] * 6, *[lose_an_ack, edit, other.refresh] * 2, baseline]
    for step in rng.sample(steps, len(steps)):
        step()
        shown(board, project)


def test_an_ack_keeps_the_ground_and_an_edit_does_not(project, board):
    first = shown(board, project).ground
    project.ack("a.py:2")
    assert shown(board, project).ground is first
    project.edit("a.py", "'a'", "'changed'")
    assert shown(board, project).ground is not first


def test_an_ack_that_arrives_sees_its_look_alike_in_an_unchecked_file(project, board):
    project.ack("a.py:2")
    arriving = {file: file.read_bytes() for file in project.ack_files()}
    project.reef("unack", "a.py:2", expect=0)
    project.ack("b.py:3")
    (project.root / "a.py").rename(project.root / "moved.py")
    (project.root / "b.py").rename(project.root / "other.py")
    project.check()
    project.write("unchecked.py", project.read("moved.py"))
    shown(board, project)
    for file, data in arriving.items():
        file.write_bytes(data)
    assert not [f for f in shown(board, project).findings if f.ack and f.report.path == "moved.py"]
