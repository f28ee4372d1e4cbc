"""Stylelint. With `fix` in its configuration, it says nothing of what it could fix."""

import re
from collections.abc import Sequence

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.parsers import json
from reef_lsp.model.errors import ReefError

check = json.check


def prepare(job: Job, paths: Sequence[str]) -> None:
    """Only it knows what a script or a shared configuration sets. The run names other faults."""
    done = job.call([*job.args, "--print-config", "./any.css"], ok=range(256))
    if re.search(rb'(?m)^  "fix": (?!false|null|0|"")', done.stdout):
        raise ReefError(
            "its configuration turns `fix` on, which hides findings, and Reef only reads",
            "Move that setting to the command line that needs it.",
        )
