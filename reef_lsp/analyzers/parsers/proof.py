"""Which files an analyzer really read, where its output does not say."""

import re
from collections.abc import Iterable, Sequence

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.process_output import printed, unreadable
from reef_lsp.model.report import Tag
from reef_lsp.system.process import Completed


def prepare(job: Job, paths: Sequence[str]) -> None:
    """`list-files` prints the files that the analyzer's configuration includes."""
    if job.definition.list_files:
        done = job.call(job.filled(job.definition.list_files, job.args, ["."]), ok=(0,))
        listed = _named(job, done, job.definition.list_pattern)
        if not any(map(job.tree.exists, listed)):
            raise unreadable(done, "it did not list the files that it reads")
        for path in set(paths) - set(listed):
            job.excluded(path)


def settle(
    job: Job, done: Completed, paths: Sequence[str], read: Iterable[str] | None = None
) -> None:
    """Without `files-read`, Reef has to take the command's word that it read what it was given."""
    it = job.definition
    if it.files_read:
        read = [*(read or ()), *_named(job, done, it.files_read)]
    # Unsaved text may go by any name.
    read = set(paths if read is None or (job.buffer and read) else read)
    for path in _named(job, done, it.files_excluded):
        job.excluded(path)
    for path, said in _named(job, done, it.files_failed).items():
        job.fail(path, said)
    if it.needs_utf8:
        require_utf8(job, read.intersection(paths))
    broken = next((report for report in job.reports if Tag.UNCHECKED in report.tags), None)
    if broken and it.rules.type_checker and not it.rules.past_syntax_errors:
        job.stopped_by(broken, paths)
    for path in paths:
        if path in read:
            job.analyzed(path)
        elif it.unread_are_excluded:
            job.excluded(path)
        elif path not in job.files:
            job.fail(path, "it did not say that it read the file")


def _named(job: Job, done: Completed, pattern: str) -> dict[str, str]:
    """The files that a pattern's groups find in the output, each with what was said of it."""
    found = re.finditer(pattern, printed(done), re.MULTILINE) if pattern else ()
    return {
        job.buffer[0] if job.buffer else job.path_of(name.strip()): " ".join(match[0].split())[:300]
        for match in found
        if (name := next(filter(None, match.groups()), ""))
    }


def require_utf8(job: Job, paths: Iterable[str]) -> None:
    for path in () if job.buffer else paths:
        try:
            (job.tree.data(path) or b"").decode()
        except UnicodeDecodeError:
            job.fail(path, "it is not UTF-8")


def doubt_encoding(job: Job, paths: Iterable[str]) -> None:
    """For an analyzer that takes UTF-16 for other text, and finds nothing wrong with it."""
    for path in () if job.buffer else paths:
        start = (job.tree.data(path) or b"")[:4]
        if start.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in start:
            job.fail(path, "it is not UTF-8")
