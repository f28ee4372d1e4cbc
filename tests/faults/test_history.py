"""Whatever has happened, the answer is that of a fresh clone with an empty store."""

import contextlib
import shutil
import tempfile
import time

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from reef_lsp.engine import json, listing_cache
from reef_lsp.engine.review import tidy
from reef_lsp.engine.workspace import Workspace
from reef_lsp.files import disk
from reef_lsp.model.ack import Scope
from reef_lsp.model.finding import Status
from reef_lsp.model.source import SourceState
from tests.faults.projects import answer, function
from tests.faults.rigged import IS_LONG, SETTLED_NS, rigged
from tests.support.project import Project
from tests.support.samples import select

# Few enough that copies, twins, moves and undos come about by chance.
PIECES = [
    function("load"),
    function("save"),
    function("load").replace("def load", "def read"),
    function("load").replace("return value", "return [value]"),
    function("load").replace("eval", "repr"),
    "def twins(text):\n    eval(text)\n    eval(text)\n\n\n",
    "import os\n",
    "# Only a comment.\n",
]
PATHS = st.sampled_from(["a.py", "b.py", "pkg/a.py", "pkg/c.py", "other/deep/b.py"])
PICK = st.integers(0, 11)


def of_view(view):
    return answer(map(json.finding_json, (f for f in view.findings if f.status != Status.RESOLVED)))


def acks_of(view):
    return sorted((status.ack.id, status.state) for status in view.acks)


class History(RuleBasedStateMachine):
    """The long-lived workspace and the command each have a store, so neither helps the other."""

    def __init__(self):
        super().__init__()
        self.stack = contextlib.ExitStack()
        self.project = project = Project(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.stack.enter_context(pytest.MonkeyPatch.context()).setenv(
            "REEF_HOME", str(project.folder / "server-home")
        )
        select(project)
        project.write("steady.py", "")
        project.write("a.py", PIECES[0] + PIECES[5])
        project.write("pkg/c.py", PIECES[6] + PIECES[1])
        project.commit()
        project.git("branch", "side")
        self.workspace = Workspace(project.root, consent=True)
        self.workspace.run().view()
        self.workspace.ack(["a.py:2", "a.py:7", "pkg/c.py:3"], "From the start")

    def teardown(self):
        with self.stack:
            self.workspace.store.close()

    def existing(self, pick):
        files = sorted(set(self.project.root.rglob("*.py")) - {self.project.root / "steady.py"})
        return files[pick % len(files)] if files else None

    @rule(path=PATHS, pieces=st.lists(st.sampled_from(PIECES), max_size=3))
    def write(self, path, pieces):
        self.project.write(path, "".join(pieces).encode())

    @rule(pick=PICK, piece=st.sampled_from([*PIECES, "def broken(:\n"]), first=st.booleans())
    def edit(self, pick, piece, first):
        if file := self.existing(pick):
            file.write_text(piece + file.read_text() if first else file.read_text() + piece)

    @rule(pick=PICK, path=PATHS, copy=st.booleans())
    def rename(self, pick, path, copy):
        if (file := self.existing(pick)) and file != (new := self.project.root / path):
            new.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, new) if copy else file.replace(new)

    @rule(pick=PICK)
    def delete(self, pick):
        if file := self.existing(pick):
            file.unlink()

    @rule(rules=st.sampled_from(["S307", "F401", "S307,F401"]))
    def configure(self, rules):
        select(self.project, rules)

    @rule()
    def switch_branch(self):
        self.project.commit()
        is_main = self.project.git("branch", "--show-current").strip() == "main"
        self.project.git("switch", "side" if is_main else "main")

    @rule(pick=PICK, scope=st.sampled_from(Scope))
    def ack(self, pick, scope):
        found = self.workspace.run().view().findings
        if ids := [f.id for f in found if f.status is Status.OPEN and f.report.code[0] in "SF"]:
            self.workspace.ack([ids[pick % len(ids)]], "Reviewed", scope=scope)

    @rule()
    def tidy(self):
        tidy.tidy(self.workspace.run().view(), dry_run=False)

    @rule(pick=PICK)
    def run_on_one_file(self, pick):
        if file := self.existing(pick):
            path = file.relative_to(self.project.root).as_posix()
            with self.fresh() as fresh:
                right = [row for row in of_view(fresh) if row[0] == path]
            self.same(of_view(self.workspace.run([path]).view([path])), right)

    @rule()
    def run(self):
        time.sleep(SETTLED_NS * 1.5e-9)
        view = self.workspace.run().view()
        checked = rigged(self.project, "check", "--format=json", remembering=1)
        listed = rigged(self.project, "findings", "--format=json", "--status=all", remembering=1)
        with self.fresh() as fresh:
            right = of_view(fresh)
            self.same(of_view(view), right)
            self.same(answer(f for f in listed.findings if f["status"] != "resolved"), right)
            assert checked.code == any(finding.is_unresolved for finding in fresh.findings)
            if not self.unparsed():
                assert acks_of(view) == acks_of(fresh)

    @invariant()
    def what_is_called_fresh_is_so(self):
        view = self.workspace.snapshot().view()
        if all(source.state is SourceState.FRESH for source in view.sources):
            with self.fresh() as fresh:
                self.same(of_view(view), of_view(fresh))

    def same(self, found, right):
        """A file that does not parse keeps its earlier findings, which a clone cannot know."""
        if unparsed := self.unparsed():
            found, right = ([r for r in rows if r[0] not in unparsed] for rows in (found, right))
        assert found == right

    def unparsed(self):
        files = (f for f in self.project.root.rglob("*.py") if "broken" in f.read_text())
        return {file.relative_to(self.project.root).as_posix() for file in files}

    @contextlib.contextmanager
    def fresh(self):
        """A copy, since a commit would change the very state that is being tested."""
        with tempfile.TemporaryDirectory(dir=self.project.folder) as name:
            folder = self.project.folder / name
            shutil.copytree(self.project.root, folder / "clone", ignore=lambda *_: [".git"])
            clone = Workspace(folder / "clone", consent=True, state=folder / "state")
            with contextlib.closing(clone.store):
                yield clone.run().view()


def test_the_incremental_answer_is_that_of_a_fresh_clone(monkeypatch):
    monkeypatch.setattr(listing_cache, "_WORTH_KEEPING", 1)
    monkeypatch.setattr(disk, "SETTLED_NS", SETTLED_NS)
    run_state_machine_as_test(
        History,
        settings=settings(
            max_examples=150 if IS_LONG else 4,
            stateful_step_count=30 if IS_LONG else 16,
            phases=[Phase.generate],  # shrinking would take many minutes
            derandomize=True,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
