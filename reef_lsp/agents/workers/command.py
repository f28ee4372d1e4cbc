"""Any program as a worker, such as a coding agent's command line."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from reef_lsp.agents.copies import running
from reef_lsp.agents.secrets import Secrets
from reef_lsp.agents.worker import Assignment, Effort
from reef_lsp.gate.process import ProcessError
from reef_lsp.settings.workers import WorkerSettings


class CommandWorker:
    def __init__(self, name: str, settings: WorkerSettings) -> None:
        self.name = name
        self._settings = settings

    def work(self, assignment: Assignment) -> Effort:
        settings, copy = self._settings, assignment.copy
        words = self._words(assignment)
        summary = f"allowed: {shlex.join(words)} (the user's own command)"
        assignment.note("ruling", summary, running.ruling(words))
        try:
            done = running.run_in(
                copy,
                words,
                timeout=settings.timeout,
                is_sandboxed=assignment.sandbox,
                env={
                    "REEF_TASK": assignment.task.replace("\0", ""),
                    "REEF_FINDINGS_FILE": str(assignment.findings_file),
                },
                passed_on=settings.env,
                readable=[assignment.findings_file, *map(Path, settings.readable)],
            )
        except ProcessError as error:
            return Effort(error.cause, failure=error.cause)
        running.note_output(done, assignment.note, Secrets(assignment.settings))
        summary = f"{os.path.basename(words[0])} {done.ending}"
        return Effort(summary, failure=summary if done.code else None)

    def _words(self, assignment: Assignment) -> Sequence[str]:
        """A script that git ignores is not in the copy, and runs from the user's tree."""
        program, *arguments = self._settings.command or ()
        copy = assignment.copy
        if os.path.dirname(program) and not (copy.root / program).exists():
            program = os.path.normpath(copy.scanner.tools_root / os.path.expanduser(program))
        return [program, *arguments]
