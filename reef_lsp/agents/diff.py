"""Have git write a patch."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from reef_lsp.agents.patch import LINK, Change, Version
from reef_lsp.files.paths import to_os
from reef_lsp.model.errors import ReefError
from reef_lsp.system import process, programs
from reef_lsp.system.scratch import scratch_folder

_COMMAND = (
    *("git", "-c", f"core.attributesFile={os.devnull}", "diff", "--no-index", "--binary"),
    *("--full-index", "--no-renames", "--no-prefix", "a", "b"),
)
# No repository and no setting may have a say in the bytes of a patch.
_ISOLATED = {
    "GIT_DIR": os.devnull,
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
}
# Git names one folder twice for a file that only that folder has.
_ONE_SIDED = re.compile(rb'^diff --git ("?)([ab])(/.*) \1\2\3$', re.MULTILINE)


def require_git() -> None:
    if programs.which("git") is None:
        raise ReefError("git is not installed, and a run's patch is written by it", "Install git.")


def unified(changes: Sequence[Change]) -> bytes:
    if not changes:
        return b""
    require_git()
    env = {name: None for name in os.environ if name.startswith("GIT_")} | _ISOLATED
    with scratch_folder() as folder:
        _lay_out(folder / "a", {each.path: each.before for each in changes if each.before})
        _lay_out(folder / "b", {each.path: each.after for each in changes if each.after})
        done = process.run(_COMMAND, cwd=folder, timeout=600, env=env)
    if done.code != 1 or not done.stdout:  # 1 says that there are differences
        raise ReefError(f"git could not write the patch: {done.complaint or done.ending}")
    return _ONE_SIDED.sub(rb"diff --git \1a\3 \1b\3", done.stdout)


def quoted(path: str) -> bytes:
    """A path as a patch's header has it."""
    name = os.fsencode(to_os(path))
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % found[0][0], name)
    return name if escaped == name else b'"%b"' % escaped


def _lay_out(folder: Path, versions: dict[str, Version]) -> None:
    folder.mkdir()
    # A path comes before those above it, so nothing is ever written through a link.
    for path, version in sorted(versions.items(), reverse=True):
        file = folder / to_os(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        if version.mode == LINK:
            file.symlink_to(os.fsdecode(version.data))
        else:
            file.write_bytes(version.data)
            file.chmod(version.mode & 0o777)
