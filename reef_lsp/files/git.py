"""Questions to git, asked so that nothing in the repository's configuration gets to run."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from reef_lsp.files.paths import from_os, to_os
from reef_lsp.model.errors import ReefError
from reef_lsp.system import process

# Only plumbing that applies no filter is used, which leaves these ways to run a program.
_INERT = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_ENVIRONMENT: dict[str, str | None] = {
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "none",  # a partial clone would fetch through a configured helper
    "GIT_LITERAL_PATHSPECS": "1",
    # A hook sets these for its own repository, and they are wrong from any other folder.
    "GIT_DIR": None,
    "GIT_WORK_TREE": None,
    "GIT_INDEX_FILE": None,
}
_TIMEOUT = 120
_BLOBS_AT_ONCE = 500


def ask(
    folder: Path, *arguments: str, stdin: bytes = b"", index: str | None = None
) -> bytes | None:
    """Git's answer; None if it has none, there is no repository, or git is not installed."""
    done = call(folder, *arguments, stdin=stdin, index=index)
    return done.stdout if done else None


def call(
    folder: Path, *arguments: str, stdin: bytes = b"", index: str | None = None
) -> process.Completed | None:
    """The same, with git's warnings."""
    try:
        done = process.run(
            ["git", *_INERT, *arguments],
            cwd=folder,
            timeout=_TIMEOUT,
            stdin=stdin,
            env=_ENVIRONMENT | {"GIT_INDEX_FILE": index},
        )
    except process.ProcessError:
        return None
    return done if done.code == 0 else None


def line(folder: Path, *arguments: str) -> str | None:
    answer = ask(folder, *arguments)
    return (answer.decode(errors="replace").strip() or None) if answer else None


def setting(folder: Path, name: str) -> str | None:
    return line(folder, "config", "--get", name)


def identity(folder: Path) -> tuple[str | None, str | None]:
    """The user's name and address."""
    printed = ask(folder, "config", "-z", "--get-regexp", r"^user\.(name|email)$") or b""
    found = dict(
        entry.partition("\n")[::2] for entry in printed.decode(errors="replace").split("\0")
    )
    return found.get("user.name", "").strip() or None, found.get("user.email", "").strip() or None


def ignored(folder: Path, names: Sequence[bytes]) -> set[bytes] | None:
    """Those of these paths that git ignores; None if it cannot say."""
    try:
        done = process.run(
            ["git", *_INERT, "check-ignore", "-z", "--stdin"],
            cwd=folder,
            timeout=_TIMEOUT,
            stdin=b"".join(b"./" + name + b"\0" for name in names),
            env=_ENVIRONMENT | {"GIT_LITERAL_PATHSPECS": None},  # which this command refuses
        )
    except process.ProcessError:
        return None
    return {name[2:] for name in done.stdout.split(b"\0")} if done.code in (0, 1) else None


def head(folder: Path) -> str | None:
    return line(folder, "rev-parse", "--verify", "--quiet", "HEAD")


def commit_of(folder: Path, ref: str) -> str:
    commit = line(folder, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    if commit is None:
        raise ReefError(
            f"git does not know a commit {ref!r} here",
            "Check the name, and fetch it first if this is a shallow or single-branch clone.",
        )
    return commit


def merge_base(folder: Path, ref: str) -> str:
    base = line(folder, "merge-base", commit_of(folder, ref), "HEAD")
    if base is None:
        raise ReefError(
            f"HEAD and {ref!r} have no common commit here",
            "In a shallow clone, run `git fetch --unshallow` first.",
        )
    return base


def file_at(folder: Path, commit: str, path: str) -> bytes | None:
    return ask(folder, "cat-file", "blob", f"{commit}:./{to_os(path)}")


def files_at(folder: Path, commit: str, *paths: str) -> Iterator[tuple[str, int, bytes]]:
    """The path, mode and stored bytes of each file under `folder` in a commit."""
    listing = ask(folder, "ls-tree", "-r", "-z", commit, "--", *paths)
    if listing is None:
        raise _unreadable(commit)
    entries = [
        (from_os(os.fsdecode(name)), int(mode, 8), blob)
        for head, _, name in (entry.partition(b"\t") for entry in listing.split(b"\0") if entry)
        for mode, kind, blob in [head.split()]
        if kind == b"blob"
    ]
    for start in range(0, len(entries), _BLOBS_AT_ONCE):
        batch = entries[start : start + _BLOBS_AT_ONCE]
        contents = _blobs(folder, commit, [blob for _, _, blob in batch])
        for (path, mode, _), data in zip(batch, contents, strict=True):
            yield path, mode, data


def staged(folder: Path, index: str | None) -> dict[str, bytes] | None:
    """The name of each blob in the index, by its path under `folder`."""
    listing = ask(folder, "ls-files", "--stage", "-z", index=index)
    if listing is None:
        return None
    entries = (entry.partition(b"\t") for entry in listing.split(b"\0") if entry)
    return {from_os(os.fsdecode(name)): head.split()[1] for head, _, name in entries}


def staged_contents(folder: Path, names: Sequence[bytes]) -> Iterator[bytes]:
    return _blobs(folder, "to come", names)


def _blobs(folder: Path, commit: str, names: Sequence[bytes]) -> Iterator[bytes]:
    answer = ask(folder, "cat-file", "--batch", stdin=b"\n".join(names) + b"\n") or b""
    position = 0
    for _ in names:
        start = answer.find(b"\n", position) + 1
        size = answer[position:start].split()[2:]
        if not size:
            raise _unreadable(commit)
        position = start + int(size[0]) + 1
        yield answer[start : position - 1]


def _unreadable(commit: str) -> ReefError:
    return ReefError(
        f"git could not read the files of commit {commit[:12]}",
        "In a partial clone, fetch that commit's files first.",
    )
