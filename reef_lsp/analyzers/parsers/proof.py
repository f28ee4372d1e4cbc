"""Which files an analyzer really read, where its output does not say."""

import re
from collections.abc import Iterable, Sequence

from reef_lsp.analyzers.job import Job, unreadable
from reef_lsp.model.report import Tag
from reef_lsp.system.process import Completed


def prepare(job: Job, paths: Sequence[str]) -> None:
    """`list-files` prints the files that the analyzer's configuration includes."""
    if job.definition.list_files:
        done = job.call(job.filled(job.definition.list_files, job.args, ["."]), ok=(0,))
        lines = done.stdout.decode(errors="replace").splitlines()
        listed = {job.path_of(line) for line in lines if line}
        if listed and not any(map(job.tree.exists, listed)):
            raise unreadable(done, "it did not list the files that it reads")
        for path in set(paths) - listed:
            job.excluded(path)


def settle(job: Job, done: Completed, paths: Sequence[str]) -> None:
    """Without `files-read`, Reef has to take the command's word that it read what it was given."""
    it, read = job.definition, set(paths)
    if it.files_read:
        said = b"\n".join((done.stdout, done.stderr)).decode(errors="replace")
        read = {job.path_of((m[1] or "").strip()) for m in re.finditer(it.files_read, said, re.M)}
    broken = next((report for report in job.reports if Tag.UNCHECKED in report.tags), None)
    if broken and it.rules.type_checker:
        job.stopped_by(broken, paths)
    for path in paths:
        if path in read:
            job.analyzed(path)
        elif path not in job.files:
            job.fail(path, "it did not say that it read the file")


def doubt_encoding(job: Job, paths: Iterable[str]) -> None:
    """For an analyzer that takes UTF-16 for other text, and finds nothing wrong with it."""
    for path in () if job.buffer else paths:
        start = (job.tree.data(path) or b"")[:4]
        if start.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in start:
            job.fail(path, "it is not UTF-8")
