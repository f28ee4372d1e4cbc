"""Run a program under bubblewrap, in a file system that starts empty."""

import glob
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from reef_lsp.agents.policy import denylist
from reef_lsp.agents.sandbox import environment, installations
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.home import reef_home
from reef_lsp.system import process
from reef_lsp.system.os_calls import home_of_the_account
from reef_lsp.system.process import Sink

_HOME = "/run/reef-home"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# The rest of /etc can hold credentials, and Reef may run as root.
_OF_ETC = (
    *("ld.so.*", "ld-musl-*", "alternatives", "passwd", "group", "nsswitch.conf", "hosts"),
    *("localtime", "os-release", "mime.types", "python3*", "java*", "ssl/openssl.cnf"),
)
_INTERPRETERS = ("python", "python3", "node")  # which a script may start by name
_ISOLATION = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL")
_WITHOUT = "Without `--sandbox` the worker runs with your own rights."


def require() -> None:
    """Raises unless a sandbox really starts here."""
    with tempfile.TemporaryDirectory(prefix="reef-probe-") as folder:
        try:
            done = run([sys.executable, "-IS", "-c", "print(6*7)"], Path(folder), timeout=60)
        except process.ProcessError as error:
            raise _broken(error.cause) from error
    if done.code or done.stdout.strip() != b"42":
        raise _broken(done.complaint or f"bwrap {done.ending}, and ran nothing")


def run(
    command: Sequence[str],
    copy: Path,
    *,
    timeout: float,
    env: Mapping[str, str] | None = None,
    readable: Sequence[Path] = (),
    writable: Sequence[Path] = (),
    cwd: Path | None = None,
    stdin: bytes = b"",
    sinks: tuple[Sink, Sink] | None = None,
) -> process.Completed:
    """Run `command` in `copy`. Of Reef's variables it gets only harmless ones, and `env`."""
    words, variables = wrapped(command, copy, env or {}, readable, writable, cwd)
    # Not through --setenv: every user of the machine can read a command line.
    only = environment.only(variables)
    return process.run(
        words, cwd=copy, timeout=timeout, stdin=stdin, env=only, sinks=sinks, name=command[0]
    )


def wrapped(
    command: Sequence[str],
    copy: Path,
    env: Mapping[str, str],
    readable: Sequence[Path],
    writable: Sequence[Path] = (),
    cwd: Path | None = None,
) -> tuple[list[str], dict[str, str]]:
    """The command line that runs `command` in the sandbox, and its whole environment."""
    bwrap = shutil.which("bwrap") if sys.platform == "linux" else None
    if not bwrap:
        raise ReefError(
            "the sandbox needs Linux and bubblewrap, and `bwrap` was not found",
            f"Install the package bubblewrap. {_WITHOUT}",
        )
    copy = copy.absolute()
    variables = environment.confined(copy, _HOME, "/tmp", env)
    wanted = [copy / os.path.expanduser(path) for path in readable]
    needed = set(_needed(command, copy, wanted, variables.get("PATH")))
    never = (reef_home(), Path("/proc"), Path("/sys"))
    shown = {*wanted, *(it for it in needed if not any(map(_real(it).is_relative_to, never)))}
    shown = {path for path in shown if not _is_up_to_the_worker(path, copy)}
    mounts = _mounts(copy, [*shown, *writable], writable)
    return [bwrap, *_ISOLATION, *mounts, "--chdir", str(cwd or copy), "--", *command], variables


def _needed(
    command: Sequence[str], copy: Path, readable: Sequence[Path], search_path: str | None
) -> Iterator[Path]:
    program = installations.locate(command[0], copy, search_path)
    if program is None:
        raise process.ProcessError(f"{command[0]} could not be started: No such file or directory")
    yield from map(Path, _SYSTEM)
    yield from (Path(file) for pattern in _OF_ETC for file in glob.glob(f"/etc/{pattern}"))
    named = [
        Path(path)
        for word in command[1:]
        for path in (word, word.partition("=")[2])
        if os.path.isabs(path) and not denylist.holds_credentials(path)
    ]
    programs = [
        program,
        Path(sys.executable),
        *filter(None, (installations.locate(it, Path("/"), search_path) for it in _INTERPRETERS)),
        *(folder / "bin/python" for folder in readable),
    ]
    for file in (*named, *(each for each in programs if os.access(each, os.X_OK))):
        if file is program or not _is_up_to_the_worker(file, copy):
            yield from installations.needed_by(file, search_path)


def _is_up_to_the_worker(path: Path, copy: Path) -> bool:
    """It can make links in the copy, and must not choose by them what a later command sees."""
    inside = _real(copy)
    return any(link.is_relative_to(inside) for link, _ in installations.links_to(path))


def _mounts(copy: Path, shown: Iterable[Path], writable: Sequence[Path]) -> list[str]:
    """Outer ones first, so that what is said about a path wins over what holds it."""
    inside = _real(copy)
    existing = [path for path in shown if os.path.exists(path)]
    plan = {real: "--ro-bind" for real in map(_real, existing) if not real.is_relative_to(inside)}
    for private in _private_folders():
        if private in plan or any(folder in plan for folder in private.parents):
            plan[private] = "--tmpfs"
    plan |= {Path("/tmp"): "--tmpfs", Path(_HOME): "--tmpfs", inside: "--bind"}
    plan |= dict.fromkeys(map(_real, writable), "--bind")
    plan.pop(Path("/"), None)
    words = ["--proc", "/proc", "--dev", "/dev"]
    for path, how in sorted(plan.items()):
        if how == "--tmpfs":
            words += [how, str(path)]
        elif how != _holder(path, plan):
            words += [how, str(path), str(path)]
    links = {link for path in (copy, *existing) for link in installations.links_to(path)}
    for link, target in sorted(links):
        if _holder(link, plan) in (None, "--tmpfs"):
            words += ["--symlink", target, str(link)]
    # Reef itself runs git in the copy afterwards, and git runs what its configuration names.
    git = inside / ".git"
    if git.exists() and not git.is_symlink():
        words += ["--ro-bind", str(git), str(git)]
    return [*words, "--remount-ro", "/"]


def _holder(path: Path, plan: Mapping[Path, str]) -> str | None:
    return next((plan[folder] for folder in path.parents if folder in plan), None)


def _private_folders() -> list[Path]:
    homes = [os.path.expanduser("~"), str(reef_home()), home_of_the_account() or "/root"]
    system = {_real(folder) for folder in ("/", *_SYSTEM)}
    return [home for home in map(_real, homes) if home.is_dir() and home not in system]


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _broken(cause: str) -> ReefError:
    return ReefError(
        f"the sandbox does not work here: {cause}",
        f"bubblewrap needs user namespaces, which containers often forbid. {_WITHOUT}",
    )
