"""Every change to the files in `.reef/` since a commit, as git and the working tree show it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from reef_lsp.acks.baseline import MAX_BASELINE_BYTES
from reef_lsp.files import disk, git
from reef_lsp.files.paths import REEF_FOLDER, from_os
from reef_lsp.model.errors import ReefError

_STEPS_AT_ONCE = 50  # each may hold two versions of a large baseline


class Commit(Struct, frozen=True):
    id: str
    author: str
    at: str
    subject: str


class Revision(Struct, frozen=True):
    path: str
    before: bytes | None
    after: bytes | None
    commit: Commit | None  # None: not committed yet


class _Step(Struct, frozen=True):
    commit: str
    path: str
    before: bytes | None  # names of blobs
    after: bytes | None


def revisions_since(root: Path, ref: str) -> Iterator[Revision]:
    """Oldest first, those on merged branches too."""
    base = git.merge_base(root, ref)
    span = f"{git.commit_of(root, ref)}..HEAD"
    is_shallow = git.line(root, "rev-parse", "--is-shallow-repository") == "true"
    if is_shallow and git.line(root, "rev-list", "--max-parents=0", span):
        raise ReefError(
            f"this shallow clone lacks some of the commits since {ref!r}",
            "Run `git fetch --unshallow` first.",
        )
    steps = list(_steps(root, base, span))
    commits = _commits(root, sorted({step.commit for step in steps}))
    for start in range(0, len(steps), _STEPS_AT_ONCE):
        batch = steps[start : start + _STEPS_AT_ONCE]
        names = list({name for step in batch for name in (step.before, step.after) if name})
        blobs = dict(zip(names, git.staged_contents(root, names), strict=True))
        for step in batch:
            before, after = (blobs[name] if name else None for name in (step.before, step.after))
            yield Revision(step.path, before, after, commits[step.commit])
    yield from _uncommitted(root)


def _steps(root: Path, base: str, span: str) -> Iterator[_Step]:
    listing = _asked(root, "ls-tree", "-r", "-z", base, "--", REEF_FOLDER)
    entries = (entry.partition(b"\t") for entry in listing.split(b"\0") if entry)
    last: dict[bytes, bytes | None] = {name: head.split()[2] for head, _, name in entries}
    history = _asked(root, "rev-list", "--reverse", "--topo-order", "--parents", span)
    lines = [line.split() for line in history.splitlines()]
    merges = {line[0] for line in lines if len(line) > 2}
    options = "--stdin", "-r", "-m", "-z", "--root", "--no-renames", "--relative"
    ids = b"".join(line[0] + b"\n" for line in lines)
    fields = iter(_asked(root, "diff-tree", *options, "--", REEF_FOLDER, stdin=ids).split(b"\0"))
    commit = b""
    for field in fields:
        if not field.startswith(b":"):
            commit = field
            continue
        name = next(fields)
        before, after = (blob if blob.strip(b"0") else None for blob in field.split()[2:4])
        if commit in merges:
            before = last.get(name)  # a merge counts only for what no other commit explains
        if before != after:
            last[name] = after
            yield _Step(commit.decode(), from_os(os.fsdecode(name)), before, after)


def _commits(root: Path, ids: Sequence[str]) -> dict[str, Commit]:
    if not ids:
        return {}
    layout = "--format=%x00%H%x00%an <%ae>%x00%aI%x00%s%x00"
    asked = "".join(f"{id_}\n" for id_ in ids).encode()
    answer = _asked(root, "rev-list", "--no-walk", "--stdin", layout, stdin=asked)
    fields = answer.decode(errors="replace").split("\0")
    return {fields[at]: Commit(*fields[at : at + 4]) for at in range(1, len(fields), 5)}


def _uncommitted(root: Path) -> Iterator[Revision]:
    committed = {path: data for path, _, data in git.files_at(root, "HEAD", REEF_FOLDER)}
    present = {
        from_os(file.relative_to(root).as_posix()): disk.read(file, MAX_BASELINE_BYTES)
        for file in (root / REEF_FOLDER).rglob("*")
        if file.is_file() and file.resolve().is_relative_to(root)
    }
    for path in sorted({*committed, *present}):
        before, after = committed.get(path), present.get(path)
        # Git may have converted the line ends on checkout.
        if before is None or after is None or before.splitlines() != after.splitlines():
            yield Revision(path, before, after, None)


def _asked(root: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    answer = git.ask(root, *arguments, stdin=stdin)
    if answer is None:
        raise ReefError(
            f"git could not read the history of {REEF_FOLDER}/ (`git {arguments[0]}` failed)",
            "In a partial clone, fetch the missing objects first.",
        )
    return answer
