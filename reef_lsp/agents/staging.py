"""The folder that a patch passes through on its way into a tree. A killed Reef leaves it behind."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from reef_lsp.system.scratch import locked

_PREFIX = ".reef-apply-"
_DRAFT, _NEW, _OLD = "draft", "new", "old"


@contextlib.contextmanager
def folders_in(root: Path) -> Iterator[tuple[Path, Path, Path]]:
    """`draft`, `new` and `old`, for files at their own paths.

    The caller renames `draft` to `new` before it touches the tree, and back once it has finished.
    """
    import shutil  # slow to import, and every command looks for what was left behind
    import tempfile

    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=root))
    with locked(folder, 1):
        try:
            (folder / ".gitignore").write_text("*\n")
            (folder / _DRAFT).mkdir()
            (folder / _OLD).mkdir()
            yield folder / _DRAFT, folder / _NEW, folder / _OLD
        finally:
            # If even the undoing failed, these are the only copies of the user's files.
            taken = (f for f in (folder / _OLD).rglob("*") if f.is_symlink() or f.is_file())
            if not ((folder / _NEW).is_dir() and any(taken)):
                shutil.rmtree(folder, ignore_errors=True)


def left_behind(root: Path) -> Iterator[str]:
    """What to tell the user. Reef mends nothing: they may have worked on those files since."""
    try:
        names = sorted(name for name in os.listdir(root) if name.startswith(_PREFIX))
    except OSError:
        return
    for folder in (root / name for name in names):
        with locked(folder, 0) as is_abandoned:
            if is_abandoned and (folder / _NEW).is_dir():
                yield (
                    f"`--apply` was cut off, so its patch may be half applied: {folder}/{_OLD} has "
                    f"the files that it took out, and {_NEW} beside it those still to go in. "
                    "Copy back the ones that you want, and delete that folder."
                )
            elif is_abandoned:
                yield f"`--apply` was cut off, and changed all files or none. Delete {folder}."
