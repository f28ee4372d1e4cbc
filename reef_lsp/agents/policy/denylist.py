"""Plainly dangerous actions. No setting allows these, but the allowlist is what guards."""

import os
import re
from collections.abc import Sequence
from pathlib import PurePath

from reef_lsp.agents.policy.action import Action, Look, NotAllowed, Run, Write

_PROGRAMS = {
    "takes another user's rights": "sudo su doas pkexec chroot nsenter runas",
    "reaches the network": "curl wget ssh scp sftp rsync nc ncat netcat socat telnet ftp",
    "destroys data": "dd shred mkfs wipefs fdisk parted diskpart diskutil",
    "controls the machine": "shutdown reboot halt poweroff systemctl crontab mount umount",
    "ends other processes": "kill pkill killall taskkill",
}
# A program, and a pattern for any one of its arguments.
_USES = (
    ("rm", r"-\w*[rRf]\w*|--recursive|--force", "deletes by force or recursively"),
    ("chmod|chown", r"-\w*R\w*|--recursive", "changes rights recursively"),
    ("sh|bash|zsh|dash|ksh|fish", r"-\w*c\w*", "runs a shell command"),
    ("cmd|powershell|pwsh", r"(?i)[-/](?:[ck].*|e|ec|enc\w*)", "runs a shell command"),
    ("find", r"-delete|-exec|-execdir|-ok|-okdir", "deletes files or runs other programs"),
    ("git", r"push|--hard|filter-branch", "publishes or discards history"),
    ("npm|pnpm|yarn|cargo|poetry|uv|twine", r"publish|upload", "publishes a package"),
)
_OPERATORS = {"|", "||", "&", "&&", ";", ">", ">>", "<", "2>", "2>&1"}
_CREDENTIALS = re.compile(
    r"\.(ssh|aws|gnupg|kube|netrc|pgpass|pypirc|npmrc|git-credentials)"
    r"|id_(rsa|dsa|ecdsa|ed25519)"
    r"|\.env(\.(?!example$|sample$|template$)[\w.]+)?",
    re.IGNORECASE,
)


def check(action: Action) -> None:
    """Raises NotAllowed."""
    if isinstance(action, Run) and action.command:
        _check_command(action.command)
    elif isinstance(action, Write) and action.has_secret:
        raise NotAllowed("the text holds a key, or the mark that stands for one")
    elif isinstance(action, Look | Write):
        check_path(action.path)


def holds_credentials(path: str) -> bool:
    return any(map(_CREDENTIALS.fullmatch, PurePath(path).parts))


def check_path(path: str) -> None:
    if holds_credentials(path):
        raise NotAllowed(f"{path} is a place for credentials")


def _check_command(command: Sequence[str]) -> None:
    program = os.path.basename(command[0]).partition(".")[0].lower()
    for danger, programs in _PROGRAMS.items():
        if program in programs.split():
            raise NotAllowed(f"{program} {danger}")
    for names, pattern, danger in _USES:
        if program in names.split("|") and any(re.fullmatch(pattern, w) for w in command[1:]):
            raise NotAllowed(f"this use of {program} {danger}")
    for word in command[1:]:
        if word in _OPERATORS:
            raise NotAllowed(f"`{word}` needs a shell, and commands run without one")
        check_path(word.rpartition(":")[2])  # git names a file as REVISION:PATH
