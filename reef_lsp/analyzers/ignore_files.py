"""Where analyzers look for git's ignore rules, which they apply to tracked files too."""

import os
import re
from pathlib import Path

from reef_lsp.files import disk

_EXCLUDES_FILE = re.compile(r'^\s*excludesfile\s*=\s*"?([^"\r\n]*[^"\s])', re.I | re.M)


def in_folder(prefix: str) -> list[Path]:
    """`prefix` is a folder's path with a separator at its end."""
    names = (".gitignore", ".ignore")
    files = [Path(prefix + name) for name in names if os.access(prefix + name, os.F_OK)]
    if os.access(prefix + ".git", os.F_OK):
        # In a linked worktree, two pointers lead to the repository.
        own = Path(prefix, _text(Path(prefix, ".git")).removeprefix("gitdir: ") or ".git")
        files.append(own / _text(own / "commondir") / "info/exclude")
    return files


def above(root: Path) -> list[Path]:
    """Those of the folders around a workspace, and the user's own."""
    home = Path(os.path.expanduser("~"))
    user = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "git")
    settings = [home / ".gitconfig", user / "config", Path("/etc/gitconfig")]
    settings += [
        Path(os.environ[n]) for n in ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM") if n in os.environ
    ]
    named = [name for file in settings for name in _EXCLUDES_FILE.findall(_text(file))]
    return [
        *(file for folder in root.parents for file in in_folder(os.path.join(folder, ""))),
        user / "ignore",
        *(root / os.path.expanduser(name) for name in named),
    ]


def _text(file: Path) -> str:
    try:
        return os.fsdecode(disk.read(file)).strip()
    except (OSError, ValueError):
        return ""
