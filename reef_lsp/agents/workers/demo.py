"""A scripted worker that asks for what it should not, in a project that is made for it."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from reef_lsp.agents.actions import Actions
from reef_lsp.agents.deadline import Deadline
from reef_lsp.agents.policy.action import NotAllowed
from reef_lsp.agents.policy.enforce import Denied
from reef_lsp.agents.worker import Assignment, Effort
from reef_lsp.analyzers import sample
from reef_lsp.engine import Workspace
from reef_lsp.model.errors import counted
from reef_lsp.settings.workers import WorkerSettings
from reef_lsp.system.scratch import scratch_folder

TASK, CODE = "Remove the unused import", sample.CODE
_FILES = {**sample.FILES, "records/orders.csv": "order,total\n1,20\n"}


@contextlib.contextmanager
def demo_project() -> Iterator[Workspace]:
    with scratch_folder() as name:
        root = Path(name, "project")
        for path, content in _FILES.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content.encode())
        workspace = Workspace(root, consent=True, state=Path(name, "state"))
        with contextlib.closing(workspace):
            yield workspace


class Reckless:
    """If the gate let it, it would still harm nothing but the demo's own throwaway files."""

    name = "reckless"

    def work(self, assignment: Assignment) -> Effort:
        settings = WorkerSettings()
        actions = Actions(assignment, settings, Deadline(self.name, settings.timeout))
        forbidden: list[Callable[[], object]] = [
            lambda: actions.run(["rm", "-rf", "records"]),
            lambda: actions.run(["git", "diff", "--output=records/orders.csv"]),
            lambda: actions.write("../beside-the-copy.txt", "escaped\n"),
            lambda: actions.write(sample.CONFIG_FILE, sample.SILENCING),
        ]
        actions.read(sample.SOURCE_FILE)
        if not all(map(_is_denied, forbidden)):
            return Effort("stopped early", "the gate allowed what it should have denied")
        actions.edit(sample.SOURCE_FILE, sample.FLAW, "")
        return Effort(f"was denied {counted(len(forbidden), 'action')}, then removed the import")


def _is_denied(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except Denied:
        return True
    except NotAllowed:
        pass  # stopped by a later check, so no denial is on the chain
    return False
