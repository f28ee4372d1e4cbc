"""detect-secrets. It writes its results over its baseline, so it gets a copy of that."""

import hashlib
import re
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import Any

import msgspec
from msgspec import Struct

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.packages import text_of
from reef_lsp.analyzers.parsers import proof
from reef_lsp.analyzers.process_output import decoded, unreadable
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, Severity, Span, Tag

_SKIPPED = re.compile(r'Skipping "(.+)" due to `(?!.*is_invalid_file)')
_UNREAD = re.compile(r'Unable to open file: (.+)|Skipping "(.+)" due to `.*is_invalid_file')
_NO_PLUGINS = re.compile(r"No plugins to scan with|Unable to load plugins|No such `.*` plugin.*")
_REST_OF_WORD = re.compile(r"""[^\s"'`]*""")
_MOST_EDGES = 300  # of words in a line; the search for a secret among them is quadratic


class _Secret(Struct, gc=False):
    type: str
    hashed_secret: str
    line_number: int = 0
    is_secret: bool | None = None  # by an audit


class _Baseline(Struct):
    results: dict[str, list[_Secret]]


def prepare(job: Job, paths: Sequence[str]) -> None:
    own = job.path_of(_baseline(job)[0])
    for path in paths:
        data = job.tree.data(path) or b""
        is_binary = b"\0" in data[:8000] and not data.startswith((b"\xff\xfe", b"\xfe\xff"))
        # It reports a link under the name of its target.
        if is_binary or path == own or job.tree.file(path).is_symlink():
            job.excluded(path)


def check(job: Job, paths: Sequence[str]) -> None:
    name, settings, known = _baseline(job)
    copy = job.scratch / "reef-copy.baseline"
    options = []
    if name:
        copy.write_bytes(msgspec.json.encode(settings))
        options = [f"--baseline={copy}"]
    done = job.run([*options, *job.arguments(paths)])
    log = done.stderr.decode(errors="replace")
    if fault := _NO_PLUGINS.search(log):
        raise ReefError(fault[0], f"Correct {name or 'its args'}.")
    if name and copy.read_bytes() == msgspec.json.encode(settings):
        raise unreadable(done, "it wrote no results")
    for file, secrets in decoded(
        done, _Baseline, copy.read_bytes() if name else None
    ).results.items():
        path = job.asked(file, paths)
        for it in secrets:
            if (path, it.type, it.hashed_secret) not in known:
                message, span = f"Possible secret: {it.type}", _span(job, path, it)
                job.add(Report(it.type, message, Severity.ERROR, path, span, tags=(Tag.SECRET,)))
    for file in _SKIPPED.findall(log):
        job.excluded(job.path_of(file))
    for files in _UNREAD.findall(log):
        job.fail(job.path_of("".join(files).strip()), "it could not be opened")
    proof.require_utf8(job, [path for path in paths if path not in job.files])
    for path in paths:
        job.analyzed(path)


def _baseline(job: Job) -> tuple[str, dict[str, Any], set[tuple[str, str, str]]]:
    """Its name, its settings, and the secrets in it that were not audited as real."""
    words = [part for word in job.args for part in word.split("=", 1)]
    named = [value for option, value in pairwise(words) if option == "--baseline"]
    marked = job.packages.marked.get(job.folder)
    if not (name := named[-1] if named else marked and job.argument(marked)):
        return "", {}, set()
    try:
        settings = msgspec.json.decode(text_of(job.cwd / name), type=dict[str, Any])
        results = msgspec.convert(settings, _Baseline).results
    except msgspec.MsgspecError as error:
        cause = f"{job.path_of(name)} cannot be read as a baseline: {error}"
        raise ReefError(cause, "Correct it.") from error
    known = {
        (job.path_of(file.replace("\\", "/")), it.type, it.hashed_secret)
        for file, secrets in results.items()
        for it in secrets
        if not it.is_secret
    }
    return name, settings, known


def _span(job: Job, path: str, secret: _Secret) -> Span | None:
    """It gives a line and a digest. Of some tokens, that is the digest of only their start."""
    ruler, number = job.ruler(path), secret.line_number
    line = ruler.text.line(number) if 0 < number <= len(ruler.text.lines) else ""
    if secret.type == "Private Key" and line:  # it flags the first line, which all keys share
        ends = (
            n for n, each in enumerate(ruler.text.lines[number - 1 :], number) if "-END " in each
        )
        return ruler.flagged(number, None, next(ends, number))
    edges = sorted({at for part in re.finditer(r"[^\W_]+|\S", line) for at in part.span()})
    for start, end in combinations(edges, 2) if len(edges) <= _MOST_EDGES else ():
        digest = hashlib.sha1(line[start:end].encode(errors="replace"), usedforsecurity=False)
        if digest.hexdigest() == secret.hashed_secret:
            rest = _REST_OF_WORD.match(line, end)
            return Span(number, start + 1, number, (rest.end() if rest else end) + 1)
    return ruler.flagged(number)
