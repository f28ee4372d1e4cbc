"""The plot's past, against what the workspace really showed at each of those times."""

from collections import Counter
from datetime import date

import pytest

from reef_lsp.engine.history.trend import trend_of
from reef_lsp.engine.review import baselining, tidy
from reef_lsp.engine.workspace import Workspace
from reef_lsp.model import clock


class Diary:
    """Notes what was true at the end of each day."""

    def __init__(self, project, monkeypatch):
        monkeypatch.setenv("REEF_HOME", str(project.home))
        monkeypatch.setattr(clock, "now", lambda: f"{self.today}T12:00:00Z")
        monkeypatch.setattr(clock, "today", lambda: self.today)
        project.settings('[analyzers.ruff]\nargs = ["--select", "F401,S307"]\n')
        self.today = date(2020, 1, 1)
        self.workspace = Workspace(project.root, consent=True)
        self.truth = {}

    def next_day(self):
        findings = self.workspace.run().view().findings
        kinds = Counter(finding.ack.kind if finding.ack else "open" for finding in findings)
        self.truth[clock.now()] = kinds["open"], kinds["review"], kinds["baseline"]
        self.today = date.fromordinal(self.today.toordinal() + 1)

    def plotted(self):
        points = trend_of(self.workspace.snapshot().view())
        in_force = {at: [p for p in points if p.at <= at][-1] for at in self.truth}
        return {at: (p.open, p.acked, p.baselined) for at, p in in_force.items()}


@pytest.fixture
def diary(project, monkeypatch):
    project.write("a.py", "".join(f"import {name}\n" for name in "abcdef"))
    project.write("b.py", "def f(x):\n    return eval(x)\n")
    diary = Diary(project, monkeypatch)
    diary.next_day()
    return diary


def test_acks_that_hold_expire_and_are_taken_back_or_tidied(project, diary):
    workspace = diary.workspace
    workspace.ack(["a.py:1", "a.py:2", "a.py:6", "b.py:2"], "Reviewed")
    diary.next_day()
    workspace.ack(["a.py:3"], "For now", expires="1d")
    diary.next_day()
    workspace.unack(["a.py:2"])
    diary.next_day()
    diary.next_day()
    project.edit("a.py", "import f\n", "")
    project.edit("b.py", "eval(x)", "x")
    diary.next_day()
    assert diary.plotted() == diary.truth

    assert tidy.tidy(workspace.snapshot().view(), dry_run=False).removed
    diary.next_day()
    workspace.renew(["a.py:3"], expires="90d")
    diary.next_day()
    workspace.ack(["a.py:1"], "Reviewed again")
    diary.next_day()
    assert diary.plotted() == diary.truth
    assert len(set(diary.truth.values())) >= 5


def test_a_baseline_that_is_paid_off_and_pruned(project, diary):
    workspace = diary.workspace
    view = workspace.snapshot().view()
    baselining.record(view, view.findings)
    diary.next_day()
    workspace.ack(["a.py:1"], "Reviewed")
    project.write("c.py", "import g\n")
    diary.next_day()
    project.edit("a.py", "import e\nimport f\n", "")
    diary.next_day()
    assert diary.plotted() == diary.truth

    assert baselining.prune(workspace.snapshot().view(), (), ()).removed == 2
    diary.next_day()
    assert diary.plotted() == diary.truth
    assert list(diary.truth.values())[-1] == (1, 1, 4)


def test_an_ack_that_lapses_and_is_renewed(project, diary):
    diary.workspace.ack(["b.py:2"], "Reviewed")
    diary.next_day()
    diary.next_day()
    project.edit("b.py", "eval(x)", "eval(x + x)")
    diary.next_day()
    assert diary.plotted() == diary.truth
    diary.workspace.renew(["b.py:2"])
    diary.today = date(2020, 2, 1)
    assert trend_of(diary.workspace.snapshot().view())[-1].acked == 1
    assert list(diary.plotted().values())[:3] == [(7, 0, 0), (6, 1, 0), (6, 1, 0)]


def test_an_ack_stays_with_its_finding_when_another_takes_the_place(project, diary):
    diary.workspace.ack(["b.py:2"], "Reviewed")
    diary.next_day()
    project.edit("b.py", "eval(x)", "x")
    diary.next_day()
    project.edit("b.py", "return x", "print(eval(x + x))")
    diary.next_day()
    diary.next_day()
    assert diary.plotted() == diary.truth


def test_a_long_history_is_thinned_and_keeps_its_ends(project, diary, monkeypatch):
    monkeypatch.setattr("reef_lsp.engine.history.trend.MAX_POINTS", 5)
    for line in range(1, 7):
        diary.workspace.ack([f"a.py:{line}"], "Reviewed")
        diary.next_day()
    points = trend_of(diary.workspace.snapshot().view())
    assert len(points) <= 5
    assert [(p.open, p.acked) for p in (points[0], points[-1])] == [(7, 0), (1, 6)]


@pytest.mark.parametrize("kind", ["through git", "renamed", "lapsed", "baselined"])
def test_the_past_stays_when_an_ack_is_taken_back(project, diary, monkeypatch, kind):
    workspace = diary.workspace
    if kind == "baselined":
        view = workspace.snapshot().view()
        baselining.record(view, view.findings)
    elif kind == "renamed":
        workspace.ack(["b.py:2"], "Reviewed")
    else:
        with monkeypatch.context() as elsewhere:
            elsewhere.setenv("REEF_HOME", str(project.folder / "other"))
            other = Workspace(project.root, consent=True)
            other.run()
            other.ack(["b.py:2"], "Reviewed")
    diary.next_day()
    if kind != "through git":
        project.edit("b.py", *(("(x)\n", "(x + x)\n") if kind == "lapsed" else ("def f", "def g")))
    diary.next_day()
    before = diary.plotted()
    assert len(set(before.values())) > 1
    workspace.unack(["b.py:2"])
    assert diary.plotted() == before
    diary.next_day()
    assert list(diary.plotted().values())[-1] == list(diary.truth.values())[-1]
