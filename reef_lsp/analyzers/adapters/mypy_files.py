"""The files that mypy is given outside the project: its cache, and shadows of the sources."""

import contextlib
import io
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

import msgspec

from reef_lsp.files import disk
from reef_lsp.files.tree import FileTree

_Seen = dict[str, tuple[int, int, str | None]]  # by path: size, second of change, and digest
_IGNORE = re.compile(rb"^(\s*)type:(?=\s*ignore\b)")


def guarded_cache(folder: Path, tree: FileTree, paths: Iterable[str]) -> str:
    """Mypy takes a file as unchanged if its size and whole second are. Then the cache has to go."""
    record, cache = folder / "sources.json", folder / "cache"
    try:
        before = msgspec.json.decode(record.read_bytes(), type=_Seen)
    except (OSError, msgspec.MsgspecError):
        before = {}
    now: _Seen = {
        path: (stamp[0], stamp[1] // 10**9, tree.digest(path))
        for path in {*before, *paths}
        if (stamp := disk.stamp_of(tree.file(path)))
    }
    changed = (path for path in before.keys() & now.keys() if before[path] != now[path])
    if not before or any(before[path][:2] == now[path][:2] for path in changed):
        shutil.rmtree(cache, ignore_errors=True)
    try:
        disk.write_atomically(record, msgspec.json.encode(before | now))
    except OSError:
        return os.devnull  # its name for no cache
    return str(cache)


def shadow_options(folder: Path, tree: FileTree, paths: Iterable[str]) -> Path:
    """A file of options that swap in copies in which `type: ignore` is an ordinary comment."""
    words = []
    for number, path in enumerate(paths):
        data = tree.data(path) or b""
        if b"ignore" in data and (blanked := _without_ignores(data)) != data:
            shadow = folder / f"shadow-{number}{Path(path).suffix}"
            shadow.write_bytes(blanked)
            words += ["--shadow-file", str(tree.file(path)), str(shadow)]
    options = folder / "shadows"
    options.write_bytes(os.fsencode("\n".join(words)))
    return options


def _without_ignores(data: bytes) -> bytes:
    import tokenize

    lines = io.BytesIO(data).readlines()
    # A file that does not tokenize does not parse either, and mypy will say so.
    with contextlib.suppress(tokenize.TokenError, SyntaxError, UnicodeError):
        for token in tokenize.tokenize(io.BytesIO(data).readline):
            if token.type == tokenize.COMMENT:
                index = token.start[0] - 1
                code, *parts = lines[index].rsplit(b"#", token.string.count("#"))
                lines[index] = b"#".join([code, *(_IGNORE.sub(rb"\1     ", p) for p in parts)])
    return b"".join(lines)
