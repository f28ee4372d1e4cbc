"""SQLFluff. It passes over a file whose ending is not among its `sql_file_exts`, in silence."""

import re
from collections.abc import Sequence

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.packages import matcher, text_of
from reef_lsp.analyzers.parsers import json

_SETTING = re.compile(r"(?m)^[ \t]*sql_file_exts[ \t]*[=:]([^#\n]*)")


def prepare(job: Job, paths: Sequence[str]) -> None:
    """Where several files set it, all count: a file that it then passes over fails."""
    texts = map(text_of, job.packages.config_files(job.folder))
    values = ",".join(value for text in texts for value in _SETTING.findall(text))
    endings = [f"*{ending}" for ending in re.findall(r"[\w.+-]+", values.lower())]
    is_read = matcher(endings or job.definition.files or ())
    for path in paths:
        if not is_read(path.lower()):
            job.excluded(path)


def check(job: Job, paths: Sequence[str]) -> None:
    if job.buffer:
        prepare(job, paths)
        if job.files:
            return
    json.check(job, paths)
