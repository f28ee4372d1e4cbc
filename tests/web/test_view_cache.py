"""The page's view reuses its work when only acks change, and must still be the one answer."""

import random
import shutil

import pytest

from reef_lsp.engine import json
from reef_lsp.engine.workspace import Workspace
from reef_lsp.web.view_cache import ViewCache

BODY = "def {0}(x):\n    y = eval(x + '{1}')\n    return eval(y)\n"


def said(view):
    findings = list(map(json.finding_json, view.findings))
    return findings, json.acks_json(view), view.baseline, view.sources


@pytest.fixture
def view_cache(project, monkeypatch):
    monkeypatch.setenv("REEF_HOME", str(project.home))
    project.settings('[analyzers.ruff]\nargs = ["--select", "S307"]\n')
    for name in "abc":
        project.write(f"{name}.py", BODY.format(name, name) + BODY.format("same", ""))
    project.check()
    return ViewCache(Workspace(project.root))


def shown(view_cache, project):
    with view_cache.current() as cached:
        assert said(cached.view) == said(Workspace(project.root).snapshot().view())
        return cached.view


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_a_fresh_view_after_any_steps(project, view_cache, seed):
    rng, other = random.Random(seed), Workspace(project.root, consent=True)

    def ack():
        if found := [f for f in other.snapshot().view().findings if f.status == "open"]:
            other.ack([rng.choice(found).id], "Reviewed")

    def lose_an_ack():
        for file in project.ack_files()[:1]:
            file.unlink()

    def edit():
        name = rng.choice("abcd")
        project.write(f"{name}.py", BODY.format(rng.choice(["same", name]), rng.choice("abc")))

    def baseline():
        project.reef("baseline", expect=0)
        shown(view_cache, project)
        lose_an_ack()
        shown(view_cache, project)
        shutil.rmtree(project.root / ".reef/baseline", ignore_errors=True)

    steps = [*[ack] * 6, *[lose_an_ack, edit, other.run] * 2, baseline]
    for step in rng.sample(steps, len(steps)):
        step()
        shown(view_cache, project)


def test_an_ack_keeps_the_ground_and_an_edit_does_not(project, view_cache):
    first = shown(view_cache, project).candidates
    project.ack("a.py:2")
    assert shown(view_cache, project).candidates is first
    project.edit("a.py", "'a'", "'changed'")
    assert shown(view_cache, project).candidates is not first


def test_an_ack_that_arrives_sees_its_look_alike_in_an_unchecked_file(project, view_cache):
    project.ack("a.py:2")
    arriving = {file: file.read_bytes() for file in project.ack_files()}
    project.reef("unack", "a.py:2", expect=0)
    project.ack("b.py:3")
    (project.root / "a.py").rename(project.root / "moved.py")
    (project.root / "b.py").rename(project.root / "other.py")
    project.check()
    project.write("unchecked.py", project.read("moved.py"))
    shown(view_cache, project)
    for file, data in arriving.items():
        file.write_bytes(data)
    assert not [
        f for f in shown(view_cache, project).findings if f.ack and f.report.path == "moved.py"
    ]
