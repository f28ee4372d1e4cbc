"""Install pinned packages with pip or npm, which follow the user's own settings for an index."""

import contextlib
import os
import re
import shutil
import sys
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import filelock

from reef_lsp.analyzers.pinned import Install, installs_folder
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.home import unusable_home
from reef_lsp.system import command_line, process, programs

_TIMEOUT = 1800
# These would send the packages elsewhere, or have pip take some as installed already.
_REMOVED = dict.fromkeys(
    ["PYTHONPATH", "PYTHONHOME", "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_NO_DEPS"]
)
_UNREACHABLE = re.compile(rb"Retrying \(|ENOTFOUND|EAI_AGAIN|ECONN|ETIMEDOUT|ENOTCACHED")
_ERROR_LINE = re.compile(rb"^(?:ERROR:|error:|npm (?:error|ERR!)) (.+)", re.MULTILINE)


def ensure(install: Install, source: str) -> None:
    """Returns once it is ready, whichever process made it so."""
    if not install.is_ready:
        try:
            with _alone(install):
                if not install.is_ready:
                    _install(install, source)
        except OSError as error:
            raise unusable_home(installs_folder(), error.strerror or error) from error
    with contextlib.suppress(OSError):
        os.utime(install.receipt)


def unused(seconds: float, wanted: Collection[Path]) -> Iterator[Path]:
    """Each stays locked until the next is asked for. One that was cut short is of no use at all."""
    for folder in sorted(installs_folder().glob("*/")):
        if folder.is_dir() and not folder.is_symlink():
            with contextlib.suppress(OSError), _lock_of(folder).acquire(timeout=0):
                receipt = folder / "receipt"
                if not receipt.exists() or (
                    folder not in wanted and time.time() - receipt.stat().st_mtime >= seconds
                ):
                    yield folder


def remove(folder: Path) -> None:
    (folder / "receipt").unlink(missing_ok=True)  # first, so that a part never passes for the whole
    if folder.exists():
        shutil.rmtree(folder)


def _lock_of(folder: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(f"{folder}.lock")


@contextlib.contextmanager
def _alone(install: Install) -> Iterator[None]:
    installs_folder().mkdir(parents=True, exist_ok=True)
    lock, has_waited = _lock_of(install.folder), False
    while not lock.is_locked:
        process.raise_if_cancelled()
        try:
            lock.acquire(timeout=0.5)
        except filelock.Timeout:
            if not has_waited:
                _say(f"Waiting for another install of {install.specs[0]}...")
            has_waited = True
    try:
        yield
    finally:
        lock.release()


def _install(install: Install, source: str) -> None:
    """In place, since an environment cannot be moved. Without the receipt, it does not count."""
    _say(f"Installing {' '.join(install.specs)} for {source}, once...")
    remove(install.folder)
    install.folder.mkdir()
    try:
        for command in _with_npm(install) if install.npm else _with_pip(install):
            _run(command, install.folder)
    except ReefError as error:
        remove(install.folder)
        by_hand = command_line.join(["npm" if install.npm else "pip", "install", *install.specs])
        raise ReefError(
            f"{', '.join(install.specs)} could not be installed: {error.cause}",
            f"Check the network and `packages` under [analyzers.{source}]. Or set that to [], "
            f"and run `{by_hand}` in the project's environment.",
        ) from error
    install.receipt.write_text("\n".join([*install.specs, ""]), encoding="utf-8")


def _with_pip(install: Install) -> Iterator[Sequence[str]]:
    python, target = [sys.executable, "-P", "-m"], str(install.python)
    options = ["install", "--no-input", "--no-user", "--disable-pip-version-check", "--retries=1"]
    if _has_recent_pip():  # which saves the seconds that giving the environment its own takes
        yield [*python, "venv", "--without-pip", str(install.folder)]
        yield [*python, "pip", "--python", target, *options, "--", *install.specs]
    else:
        yield [*python, "venv", str(install.folder)]
        yield [target, "-P", "-m", "pip", *options, "--", *install.specs]


def _has_recent_pip() -> bool:
    from importlib import metadata

    with contextlib.suppress(metadata.PackageNotFoundError, ValueError):
        return int(metadata.version("pip").split(".")[0]) >= 23
    return False


def _with_npm(install: Install) -> Iterator[Sequence[str]]:
    npm = programs.which("npm")
    if npm is None:
        raise ReefError("npm is not on PATH")
    (install.folder / "package.json").write_text('{"private": true}\n', encoding="utf-8")
    install.scripts.mkdir(parents=True)
    # Plugins often lag behind in what they declare of their peers, which pre-commit lets pass.
    options = ["--force", "--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=0"]
    place = ["--global=false", f"--prefix={install.folder}"]
    yield [npm, "install", *place, *options, "--", *install.specs]


def _run(command: Sequence[str], folder: Path) -> None:
    done = process.run(command, cwd=folder, timeout=_TIMEOUT, env=_REMOVED, keep=100_000)
    if done.code and _UNREACHABLE.search(done.stderr):
        raise ReefError("the package index cannot be reached")
    if done.code:
        lines = [line[:200] for line in _ERROR_LINE.findall(done.stderr)]
        raise ReefError(process.Completed(1, b"", b" ".join(lines)).complaint or done.complaint)


def _say(line: str) -> None:
    """A server's stderr is its log. On a terminal, this takes the place of the progress line."""
    with contextlib.suppress(OSError, ValueError):
        sys.stderr.write("\r\x1b[K" * sys.stderr.isatty() + f"{line}\n")
        sys.stderr.flush()
