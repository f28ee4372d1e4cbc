"""A patch in a run's or a fleet's folder. It has no more of any file than applying it takes."""

import hashlib
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.agents import delta, diff
from reef_lsp.agents.folder import CHANGES_FILE, PATCH_FILE
from reef_lsp.agents.patch import LINK, Change, Version, changed_meanwhile
from reef_lsp.agents.secrets import Secrets
from reef_lsp.model.errors import ReefError

_FORMAT = 3  # the first was a bare list of whole files, and the second had no `origin`
_FILE_START = re.compile(rb"^(?=diff --git )", re.MULTILINE)
_INDEX = re.compile(rb"^index (\w+)\.\.(\w+).*\n", re.MULTILINE)
_HUNK_START = re.compile(rb"^(@@ [-+\d, ]+ @@).*", re.MULTILINE)  # git quotes a line from above
_NOTICE = b"# These lines hold a secret, so git is given the same change in binary, below them.\n"


class _Side(Struct, frozen=True):
    sha256: str
    mode: int


class _Entry(Struct, frozen=True, omit_defaults=True):
    path: str
    before: _Side | None
    after: _Side | None
    pieces: list[delta.Piece]
    origin: str | None = None  # another file, if the pieces are of its old content


class _Changes(Struct, frozen=True):
    format: int
    files: list[_Entry]


def write_patch(
    folder: Path, changes: Sequence[Change], secrets: Secrets, *, must_apply: bool
) -> None:
    """A secret with no old content to take it from is kept only in a patch that must apply."""
    secrets.learn_from(changes)
    if not must_apply:
        changes = [_without_new_secrets(change, secrets) for change in changes]
    entries, copies, rest = [], [], []
    for change in changes:
        origin = _origin(change, changes, secrets)
        before, after = _contents(origin or change)[0], _contents(change)[1]
        found = delta.pieces(before, after, secrets.spelled_in(before))
        sides = _side(change.before), _side(change.after)
        entries.append(_Entry(change.path, *sides, found, origin.path if origin else None))
        if origin:
            copies.append(_as_copy(origin, change, secrets) + delta.for_git(before, found))
        if change.before or not origin:  # git copies only to where there is no file
            rest.append(replace(change, after=None) if origin else change)
    (folder / PATCH_FILE).write_bytes(_diff(rest, secrets) + b"".join(copies))
    (folder / CHANGES_FILE).write_bytes(msgspec.json.encode(_Changes(_FORMAT, entries)) + b"\n")


def read_changes(folder: Path, version_of: Callable[[str], Version | None]) -> list[Change]:
    """For the tree that `version_of` reads. Raises StalePatch. Verify the folder first."""
    stored = _read(folder)
    if isinstance(stored, list):
        changes, stale = stored, [c.path for c in stored if version_of(c.path) != c.before]
    else:
        changes, stale = [], []
        for entry in stored.files:
            before = version_of(entry.path)
            base = version_of(entry.origin) if entry.origin else before  # which has an entry too
            data = delta.joined(base.data if base else b"", entry.pieces)
            after = Version(data, entry.after.mode) if entry.after else None
            changes.append(Change(entry.path, before, after))
            stale += [entry.path] if _side(before) != entry.before else []
    if stale:
        raise changed_meanwhile(stale)
    return changes


def whole_files(folder: Path) -> list[Change]:
    """What release 0.1.0 stored. Empty for a later folder."""
    stored = _read(folder)
    return stored if isinstance(stored, list) else []


def _read(folder: Path) -> _Changes | list[Change]:
    try:
        data = (folder / CHANGES_FILE).read_bytes()
        stored = msgspec.json.decode(data, type=_Changes | list[Change])
    except (ValueError, OSError) as error:
        raise ReefError(f"cannot read {folder / CHANGES_FILE}: {error}") from error
    if isinstance(stored, _Changes) and stored.format > _FORMAT:
        raise ReefError(f"a newer Reef wrote {folder / CHANGES_FILE}", "Upgrade Reef.")
    return stored


def _side(version: Version | None) -> _Side | None:
    return _Side(version.digest, version.mode) if version else None


def _contents(change: Change) -> tuple[bytes, bytes]:
    before, after = (version.data if version else b"" for version in (change.before, change.after))
    return before, after


def _without_new_secrets(change: Change, secrets: Secrets) -> Change:
    before, after = _contents(change)
    data = secrets.masked(after, but_for=secrets.spelled_in(before))
    return replace(change, after=Version(data, change.after.mode) if change.after else None)


def _origin(change: Change, changes: Sequence[Change], secrets: Secrets) -> Change | None:
    """The changed file that this one gets its secrets from, as by a rename or a move of code."""
    own = secrets.spelled_in(_contents(change)[1])
    if all(each in _contents(change)[0] for each in own):
        return None
    held = [c for c in changes if c.before and c.before.mode != LINK]
    held = [c for c in held if any(each in _contents(c)[0] for each in own)]

    def likeness(other: Change) -> tuple[int, int]:
        old, new = _contents(other)[0], _contents(change)[1]
        return sum(each in old for each in own), len({*old.splitlines()} & {*new.splitlines()})

    best = max([change, *held], key=likeness)
    return None if best is change else best


def _as_copy(origin: Change, change: Change, secrets: Secrets) -> bytes:
    """The new file for a person to read, and the header that has git make it from `origin`."""
    assert origin.before
    assert change.after
    old, new = origin.before, change.after
    lines = secrets.masked(new.data).splitlines() if b"\0" not in new.data else []
    names = (("a/", origin), ("b/", change), ("", origin), ("", change))
    header = b"diff --git %b %b\ncopy from %b\ncopy to %b\n" % tuple(
        diff.quoted(prefix + each.path) for prefix, each in names
    )
    header += b"old mode %o\nnew mode %o\n" % (old.mode, new.mode) * (old.mode != new.mode)
    header += b"index %b..%b\n" % (_blob_id(old.data), _blob_id(new.data))
    return b"".join([_NOTICE, *(b"# +%b\n" % line for line in lines), header])


def _blob_id(data: bytes) -> bytes:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest().encode()


def _diff(changes: Sequence[Change], secrets: Secrets) -> bytes:
    blobs = {_blob_id(data): data for change in changes for data in _contents(change)}
    parts = []
    for part in _FILE_START.split(_HUNK_START.sub(rb"\1", diff.unified(changes))):
        index = _INDEX.search(part)
        before, after = (blobs.get(name, b"") for name in index.groups()) if index else (b"", b"")
        head, body = (part[: index.end()], part[index.end() :]) if index else (part, b"")
        old, is_binary = secrets.spelled_in(before), body.startswith(b"GIT binary patch")
        if before and (is_binary or any(each in body for each in old)):
            lines = () if is_binary else secrets.masked(body).split(b"\n")[:-1]
            shown = b"".join([_NOTICE * bool(lines), *(b"# %b\n" % line for line in lines)])
            head, body = shown + head, delta.for_git(before, delta.pieces(before, after, old))
        parts.append(head + body)
    return b"".join(parts)
