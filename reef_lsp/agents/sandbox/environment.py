"""The variables that a confined process gets: none of the user's secrets, and a harmless git."""

import os
from collections.abc import Mapping
from pathlib import Path

from reef_lsp.analyzers.definition import shipped
from reef_lsp.system.programs import WINDOWS

_INHERITED: tuple[str, ...] = (
    "PATH",
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "PYENV_VERSION",
)
if WINDOWS:  # without which programs there do not start, or do not find each other
    _INHERITED += ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROGRAMFILES")
    _INHERITED += ("PROGRAMDATA", "PROCESSOR_ARCHITECTURE", "NUMBER_OF_PROCESSORS")
# Given this way, they win over the repository's own configuration.
_GIT_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.pager": "cat",
    "core.editor": "false",
    "core.sshCommand": "false",
    "core.askPass": "false",
    "credential.helper": "",
    "gpg.program": "false",
    "log.showSignature": "false",
    "protocol.allow": "never",
    "safe.bareRepository": "explicit",
}


def confined(copy: Path, home: str, temporary: str, env: Mapping[str, str]) -> dict[str, str]:
    """The whole environment of a process in `copy`."""
    variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    variables |= {"TERM": "dumb", "NO_COLOR": "1", "PYTHONDONTWRITEBYTECODE": "1", **env}
    variables |= {
        "HOME": home,
        "TMPDIR": temporary,
        **{
            it.cache_variable: os.path.join(temporary, f"{name}-cache")
            for name, it in shipped().items()
            if it.cache_variable
        },
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_CEILING_DIRECTORIES": str(copy.parent),
        "GIT_CONFIG_COUNT": str(len(_GIT_SETTINGS)),
    }
    if WINDOWS:
        variables = {name.upper(): value for name, value in variables.items()}
        variables |= dict.fromkeys(("USERPROFILE", "APPDATA", "LOCALAPPDATA"), home)
        variables |= dict.fromkeys(("TEMP", "TMP"), temporary)
        variables["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"  # a worker can write a git.exe there
    for number, (key, value) in enumerate(_GIT_SETTINGS.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def only(variables: Mapping[str, str]) -> dict[str, str | None]:
    """For `process.run`, which would lay them over Reef's own."""
    return {**dict.fromkeys(os.environ), **variables}


def named(names: tuple[str, ...]) -> dict[str, str]:
    """Those of Reef's own variables that settings pass on by name."""
    return {name: os.environ[name] for name in names if name in os.environ}
