"""The folder that a patch passes through on its way into a tree. A killed Reef leaves it behind."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from reef_lsp.system.scratch import locked

_PREFIX = ".reef-apply-"
_DRAFT, _NEW, _OLD, _PLAN = "draft", "new", "old", "plan.json"

Plan = Mapping[str, tuple[str | None, str | None]]  # each file's SHA-256, before and after


@contextlib.contextmanager
def folders_in(root: Path, plan: Plan) -> Iterator[tuple[Path, Path, Path]]:
    """`draft`, `new` and `old`, for files at their own paths.

    The caller renames `draft` to `new` before it touches the tree, and back once it has finished.
    """
    import shutil  # slow to import, and every command looks for what was left behind

    folder = root / f"{_PREFIX}{os.urandom(6).hex()}"
    # On Windows, a file that was made in a private folder would stay private once it is moved.
    folder.mkdir(0o777 if os.name == "nt" else 0o700)
    with locked(folder, 1):
        try:
            (folder / ".gitignore").write_text("*\n")
            (folder / _PLAN).write_text(json.dumps([_identity(folder), plan]))
            (folder / _DRAFT).mkdir()
            (folder / _OLD).mkdir()
            yield folder / _DRAFT, folder / _NEW, folder / _OLD
        finally:
            # If even the undoing failed, these are the only copies of the user's files.
            taken = (f for f in (folder / _OLD).rglob("*") if _is_file(f))
            if not ((folder / _NEW).is_dir() and any(taken)):
                shutil.rmtree(folder, ignore_errors=True)


def recover(root: Path) -> list[str]:
    """Undoes or finishes each `--apply` that was cut off, and returns what to tell the user."""
    try:
        names = sorted(name for name in os.listdir(root) if name.startswith(_PREFIX))
    except OSError:
        return []
    notices = []
    for folder in (root / name for name in names):
        with locked(folder, 0) as is_abandoned:
            notices += [_recovered(root, folder)] if is_abandoned else []
    return notices


def _recovered(root: Path, folder: Path) -> str:
    import shutil

    plan, was_begun = _plan_in(folder), (folder / _NEW).is_dir()
    with contextlib.suppress(OSError):
        if plan is not None and (said := _settled(root, folder, plan)):
            if was_begun:
                (folder / _NEW).rename(folder / _DRAFT)
            shutil.rmtree(folder)
            return f"`--apply` was cut off. {said}"
    if not was_begun:
        return f"`--apply` was cut off, and changed all files or none. Delete {folder}."
    return (
        f"`--apply` was cut off, and its patch may be half applied: {folder}/{_OLD} has "
        f"the files that it took out, and {_NEW} beside it those still to go in. "
        "Copy back the ones that you want, and delete that folder."
    )


def _settled(root: Path, folder: Path, plan: Plan) -> str | None:
    """Nothing that the user has written since is overwritten. It may itself be cut off."""
    new, old = folder / _NEW, folder / _OLD
    if not new.is_dir():
        is_whole = all(_digest(root / path) == after for path, (_, after) in plan.items())
        return "Its patch is applied." if is_whole else "It left no file half changed."
    taken = {path for path in plan if _is_file(old / path)}
    placed = {path for path, (_, after) in plan.items() if after and not _is_file(new / path)}
    if all(
        _digest(root / p) in (None, plan[p][1] if p in placed else None) for p in taken | placed
    ):
        _move(placed, root, new)
        _move(taken, old, root)
        return "It is undone, so the files are as they were before. `reef apply` tries again."
    to_take = {path for path, (before, _) in plan.items() if before} - taken
    to_place = {path for path, (_, after) in plan.items() if after} - placed
    if all(_digest(root / p) == (plan[p][0] if p in to_take else None) for p in to_take | to_place):
        _move(to_take, root, old)
        _move(to_place, new, root)
        return "You have edited its files since, so the rest of its patch is now applied too."
    return None


def _move(paths: set[str], source: Path, destination: Path) -> None:
    for path in sorted(each for each in paths if _is_file(source / each)):
        for emptied, _, _ in os.walk(destination / path, topdown=False):
            os.rmdir(emptied)
        (destination / path).parent.mkdir(parents=True, exist_ok=True)
        os.replace(source / path, destination / path)
        with contextlib.suppress(OSError):
            for parent in (source / path).parents[: path.count("/")]:
                parent.rmdir()


def _plan_in(folder: Path) -> Plan | None:
    """None unless Reef made this very folder: one that a repository ships must write nothing."""
    try:
        identity, plan = json.loads((folder / _PLAN).read_bytes())
        return dict(plan) if identity == _identity(folder) and not folder.is_symlink() else None
    except (OSError, ValueError, TypeError, RecursionError):
        return None


def _identity(folder: Path) -> list[int]:
    mark = (folder / ".gitignore").lstat()
    return [mark.st_ino, mark.st_ctime_ns]


def _is_file(file: Path) -> bool:
    return file.is_symlink() or file.is_file()


def _digest(file: Path) -> str | None:
    if not _is_file(file):
        return None
    data = os.fsencode(os.readlink(file)) if file.is_symlink() else file.read_bytes()
    return hashlib.sha256(data).hexdigest()
