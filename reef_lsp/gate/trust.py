"""Which workspaces may run their own code when nobody has typed the command."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from reef_lsp.settings.home import state_folder, unusable_home
from reef_lsp.settings.schema import Settings


def commands_in(settings: Settings) -> Mapping[str, Sequence[str]]:
    """All that the settings add to a command line. Arguments count: they can name a plugin."""
    return {
        name: words
        for name, analyzer in sorted(settings.analyzers.items())
        if (
            words := [
                *filter(None, [analyzer.executable]),
                *(analyzer.command or ()),
                *analyzer.args,
            ]
        )
    }


def terms(settings: Settings) -> str:
    return hashlib.sha256(json.dumps(commands_in(settings)).encode()).hexdigest()


def is_trusted(root: Path, settings: Settings) -> bool:
    try:
        return _grant_file(root).read_bytes() == terms(settings).encode()
    except OSError:
        return False


def grant(root: Path, settings: Settings) -> None:
    file = _grant_file(root)
    try:
        file.write_bytes(terms(settings).encode())  # if cut short, it grants nothing
    except OSError as error:
        raise unusable_home(file.parent, error.strerror) from error


def revoke(root: Path) -> None:
    file = _grant_file(root)
    try:
        file.unlink(missing_ok=True)
    except OSError as error:
        raise unusable_home(file.parent, error.strerror) from error


def _grant_file(root: Path) -> Path:
    return state_folder(root) / "trust"
