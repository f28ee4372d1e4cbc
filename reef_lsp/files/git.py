"""Questions to git, asked so that nothing in the repository's configuration gets to run.

Only `fetch`, and a call with `may_fetch`, reach a remote. They need the user's consent.
"""

import hashlib
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from reef_lsp.files.names import can_exist, from_os, to_os
from reef_lsp.model.errors import ReefError
from reef_lsp.system import process, programs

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
_FETCH_TIMEOUT = 900
_BLOBS_AT_ONCE = 500
_DIED = 128
_NO_REPOSITORY = b"not a git repository (or any"
SUBMODULE = 0o160000


class Refusal(ReefError):
    """There is a repository, and git will not read it."""


class TreeEntry(NamedTuple):
    path: str
    mode: int
    name: bytes  # of a blob, or of a submodule's commit


def ask(
    folder: Path, *arguments: str, stdin: bytes = b"", index: str | None = None
) -> bytes | None:
    """Git's answer; None if it has none, there is no repository, or git is not installed."""
    done = _run(folder, arguments, stdin, {"GIT_INDEX_FILE": index})
    if done and done.code == _DIED:
        insist(folder, "rev-parse", "--git-dir")  # was it the question, or the repository?
    return done.stdout if done and done.code == 0 else None


def insist(folder: Path, *arguments: str) -> process.Completed | None:
    """For a question that every sound repository answers. None if there is none, or no git."""
    done = _run(folder, arguments)
    if done and done.code != 0:
        raise Refusal(
            f"git cannot read the repository at {from_os(str(folder))}: {done.complaint}",
            "Reef asks git which files the project has. Make `git status` work there.",
        )
    return done


def _run(
    folder: Path,
    arguments: Sequence[str],
    stdin: bytes = b"",
    env: Mapping[str, str | None] | None = None,
    may_fetch: bool = False,
) -> process.Completed | None:
    environment = {**_ENVIRONMENT, **(env or {})}
    if may_fetch:
        del environment["GIT_ALLOW_PROTOCOL"]
    command, timeout = ["git", *_INERT, *arguments], _FETCH_TIMEOUT if may_fetch else _TIMEOUT
    try:
        done = process.run(command, cwd=folder, timeout=timeout, stdin=stdin, env=environment)
    except process.ProcessError as error:
        if programs.which("git") and os.access(folder, os.X_OK):
            raise Refusal(error.cause, f"Make `git status` work in {folder}.") from error
        return None
    return None if done.code == _DIED and _NO_REPOSITORY in done.stderr.lower() else done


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


def ignored(
    folder: Path, paths: Sequence[bytes], *, may_be_tracked: bool = True
) -> set[bytes] | None:
    """Those of these paths that git ignores; None if it cannot say."""
    options = () if may_be_tracked else ("--no-index",)
    stdin = b"".join(b"./" + name + b"\0" for name in paths)
    env = {"GIT_LITERAL_PATHSPECS": None}  # which this command refuses
    done = _run(folder, ["check-ignore", *options, "-z", "--stdin"], stdin, env)
    if done is None or done.code not in (0, 1):
        return None
    return {name[2:] for name in done.stdout.split(b"\0") if name}


def paths_in(answer: bytes | None) -> list[str]:
    """The workspace paths in an answer to `-z`."""
    return [from_os(name) for name in os.fsdecode(answer or b"").split("\0") if name]


def is_shallow(folder: Path) -> bool:
    return line(folder, "rev-parse", "--is-shallow-repository") == "true"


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


def files_at(
    folder: Path, commit: str, *paths: str, may_fetch: bool = False
) -> Iterator[tuple[str, int, bytes]]:
    """The path, mode and stored bytes of each file under `folder` in a commit."""
    entries = tree_at(folder, commit, *paths, may_fetch=may_fetch)
    return contents(folder, commit, entries, may_fetch=may_fetch)


def tree_at(folder: Path, commit: str, *paths: str, may_fetch: bool = False) -> list[TreeEntry]:
    done = _run(folder, ["ls-tree", "-r", "-z", commit, "--", *paths], may_fetch=may_fetch)
    if done is None or done.code != 0:
        raise _unreadable(commit)
    return [
        TreeEntry(from_os(os.fsdecode(path)), int(mode, 8), name)
        for head, _, path in (entry.partition(b"\t") for entry in done.stdout.split(b"\0") if entry)
        for mode, _, name in [head.split()]
    ]


def contents(
    folder: Path, commit: str, entries: Sequence[TreeEntry], *, may_fetch: bool = False
) -> Iterator[tuple[str, int, bytes]]:
    """As `files_at`, for these entries, less any that git would not check out here."""
    files = [entry for entry in entries if entry.mode != SUBMODULE and can_exist(entry.path)]
    if may_fetch and files:
        complete(folder, commit, files)
    for start in range(0, len(files), _BLOBS_AT_ONCE):
        batch = files[start : start + _BLOBS_AT_ONCE]
        blobs = _blobs(folder, commit, [file.name for file in batch])
        for file, data in zip(batch, blobs, strict=True):
            yield file.path, file.mode, data


def has_commit(folder: Path, commit: str) -> bool:
    return ask(folder, "cat-file", "-e", f"{commit}^{{commit}}") is not None


def fetch(folder: Path, remote: str, objects: Collection[bytes], *options: str) -> str | None:
    """Get objects by name, and move no ref. Returns git's complaint, if it has one."""
    plain = ("--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--recurse-submodules=no")
    arguments = ["-c", "fetch.negotiationAlgorithm=noop", "fetch", *plain, *options, "--stdin"]
    done = _run(folder, [*arguments, "--", remote], b"\n".join(objects) + b"\n", may_fetch=True)
    return done.complaint if done and done.code != 0 else None


def complete(folder: Path, commit: str, entries: Sequence[TreeEntry]) -> None:
    """Fetch at once what a partial clone lacks. Git would ask for each blob by itself."""
    found = line(folder, "config", "--name-only", "--get-regexp", r"^remote\..*\.promisor$")
    if found is None:
        return
    remote = found.splitlines()[0].removeprefix("remote.").removesuffix(".promisor")
    objects = ask(folder, "rev-list", "--objects", "--no-walk", "--missing=print", commit) or b""
    missing = {each[1:] for each in objects.split(b"\n") if each.startswith(b"?")}
    missing &= {entry.name for entry in entries}
    if missing and (complaint := fetch(folder, remote, missing, "--filter=blob:none")):
        raise ReefError(
            f"this partial clone lacks files of {commit[:12]}, and cannot fetch them: {complaint}",
            f"Let git reach `{remote}`, or clone without `--filter`.",
        )


def staged(folder: Path, index: str | None) -> dict[str, bytes] | None:
    """The name of each blob in the index, by its path under `folder`."""
    listing = ask(folder, "ls-files", "--stage", "-z", index=index)
    if listing is None:
        return None
    entries = (entry.partition(b"\t") for entry in listing.split(b"\0") if entry)
    return {from_os(os.fsdecode(name)): head.split()[1] for head, _, name in entries}


def is_blob(data: bytes, blob: bytes) -> bool:
    """Is that the name of this content, as it is or with LF for CRLF?"""
    digest = hashlib.sha1 if len(blob) == 40 else hashlib.sha256
    forms = data, data.replace(b"\r\n", b"\n")
    return any(digest(b"blob %d\0%b" % (len(f), f)).hexdigest().encode() == blob for f in forms)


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
