"""The files that mypy is given outside the project: its cache, and shadows of the sources."""

import contextlib
import io
import os
import re
import shutil
import tokenize
from collections.abc import Iterable
from pathlib import Path

import msgspec

from reef_lsp.files import disk
from reef_lsp.files.tree import FileTree

_Seen = dict[str, disk.Stamp]
_IGNORE = re.compile(rb"^(\s*)type:(?=\s*ignore\b)")


def guarded_cache(folder: Path, tree: FileTree, paths: Iterable[str], environment: str) -> str:
    """Mypy takes a file as unchanged if its size and whole second are. Then the cache has to go.

    Every file that it has read is watched for that, also those of installed packages.
    """
    record, cache = folder / "sources.json", folder / "cache"
    try:
        earlier, before = msgspec.json.decode(record.read_bytes(), type=tuple[str, _Seen])
    except (OSError, msgspec.MsgspecError):
        earlier, before = "", {}
    stamps = ((path, disk.stamp_of(tree.file(path))) for path in {*before, *paths})
    now = {path: stamp for path, stamp in stamps if stamp}
    changed = ((before[p], now[p]) for p in before.keys() & now.keys() if before[p] != now[p])
    is_unseen = any((a[0], a[1] // 10**9) == (b[0], b[1] // 10**9) for a, b in changed)
    if is_unseen or earlier != environment:
        shutil.rmtree(cache, ignore_errors=True)
    try:
        if (environment, before | now) != (earlier, before):
            disk.write_atomically(record, msgspec.json.encode((environment, before | now)))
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
    lines = io.BytesIO(data).readlines()
    # A file that does not tokenize does not parse either, and mypy will say so.
    with contextlib.suppress(tokenize.TokenError, SyntaxError, UnicodeError):
        for token in tokenize.tokenize(io.BytesIO(data).readline):
            if token.type == tokenize.COMMENT:
                index = token.start[0] - 1
                code, *parts = lines[index].rsplit(b"#", token.string.count("#"))
                lines[index] = b"#".join([code, *(_IGNORE.sub(rb"\1     ", p) for p in parts)])
    return b"".join(lines)
