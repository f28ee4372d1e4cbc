"""Any program as a worker, such as a coding agent's command line."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from reef_lsp.agents.copies import running
from reef_lsp.agents.secrets import Secrets
from reef_lsp.agents.transcript import Transcript
from reef_lsp.agents.worker import Assignment, Effort
from reef_lsp.settings.workers import WorkerSettings
from reef_lsp.system import command_line
from reef_lsp.system.process import ProcessError

_LIVE_LINES = 500
_SCRIPTS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")


class CommandWorker:
    def __init__(self, name: str, settings: WorkerSettings) -> None:
        self.name = name
        self.settings = settings

    def work(self, assignment: Assignment) -> Effort:
        settings, copy = self.settings, assignment.copy
        words = self._words(assignment)
        summary = f"allowed: {command_line.join(words)} (the user's own command)"
        assignment.note("ruling", summary, running.ruling(words))
        output = Transcript(assignment.note, Secrets(assignment.settings), _LIVE_LINES)
        files = {
            "REEF_FINDINGS_FILE": assignment.findings_file,
            **({"REEF_REJECTED_PATCH": file} if (file := assignment.rejected_patch) else {}),
        }
        try:
            done = running.run_in(
                copy,
                words,
                output,
                timeout=settings.timeout,
                is_sandboxed=assignment.sandbox,
                env={
                    "REEF_TASK": assignment.task.replace("\0", ""),
                    "REEF_ATTEMPT": str(assignment.attempt),
                    **{name: str(file) for name, file in files.items()},
                },
                passed_on=settings.env,
                readable=[*files.values(), *map(Path, settings.readable)],
            )
        except ProcessError as error:
            output.end()
            return Effort(error.cause, failure=error.cause)
        output.end()
        summary = f"{os.path.basename(words[0])} {done.ending}"
        return Effort(summary, failure=summary if done.code else None)

    def _words(self, assignment: Assignment) -> Sequence[str]:
        """A script that git ignores is not in the copy, and runs from the user's tree."""
        program, *arguments = self.settings.command or ()
        copy = assignment.copy
        if os.path.dirname(program) and not (copy.root / program).exists():
            program = os.path.normpath(copy.tools_root / os.path.expanduser(program))
        return [program, *(_script(each, assignment) for each in arguments)]


def _script(argument: str, assignment: Assignment) -> str:
    """A script that the copy lacks. One of the user's tree is duplicated: it might get written."""
    copy = assignment.copy
    real = Path(os.path.normpath(copy.tools_root / argument))
    is_missing = not os.path.lexists(copy.root / argument)
    if not (argument.endswith(_SCRIPTS) and is_missing and os.path.isfile(real)):
        return argument
    if not real.is_relative_to(copy.tools_root):
        return str(real)
    return str(shutil.copy(real, tempfile.mkdtemp(dir=assignment.findings_file.parent)))
