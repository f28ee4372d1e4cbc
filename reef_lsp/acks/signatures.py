"""Signatures through `ssh-keygen -Y`, with keys that developers already have."""

import os
import re
from pathlib import Path

from reef_lsp.files import git
from reef_lsp.model.errors import ReefError
from reef_lsp.system import process
from reef_lsp.system.scratch import scratch_folder

SIGNERS_FILE = ".reef/allowed_signers"
_NAMESPACE = "reef-ack"
_TIMEOUT = 120  # a hardware key waits for a touch


def signing_key(root: Path) -> str:
    key = os.environ.get("REEF_SIGNING_KEY") or git.setting(root, "user.signingkey")
    if not key:
        raise ReefError(
            "this needs a signature, and no SSH key is set for signing",
            "Name one in REEF_SIGNING_KEY, or with `git config user.signingkey ~/.ssh/KEY`.",
        )
    return key


def sign(text: str, key: str, root: Path) -> str:
    with scratch_folder() as folder:
        file = root / os.path.expanduser(key)
        if key.startswith(("key::", "ssh-")) and " " in key:
            # Git lets the setting be a public key whose private half is in the agent.
            file = Path(folder, "key.pub")
            file.write_text(key.removeprefix("key::"), encoding="utf-8")
        done = _ssh_keygen(["sign", "-f", str(file)], text, folder)
    if done.code or not done.stdout.startswith(b"-----BEGIN SSH SIGNATURE"):
        raise ReefError(
            f"ssh-keygen could not sign with {key}: {done.complaint}",
            "A key with a passphrase has to be loaded with `ssh-add` first.",
        )
    return done.stdout.decode().replace("\r\n", "\n")


def is_signed_by(text: str, signature: str, by: str, signers: str) -> bool:
    """Did a key that `signers` allows for the address in `by` sign the text?"""
    address = re.search(r"<([^<>\0]+)>\s*$", by)
    if address is None:
        return False
    with scratch_folder() as folder:
        Path(folder, "signers").write_bytes(signers.encode())
        Path(folder, "signature").write_bytes(signature.encode())
        arguments = ["verify", "-f", "signers", "-s", "signature", "-I", address[1]]
        return _ssh_keygen(arguments, text, folder).code == 0


def _ssh_keygen(arguments: list[str], text: str, folder: Path) -> process.Completed:
    command = ["ssh-keygen", "-Y", *arguments, "-n", _NAMESPACE]
    try:
        return process.run(command, cwd=folder, timeout=_TIMEOUT, stdin=text.encode())
    except process.ProcessError as error:
        raise ReefError(error.cause, "Signed acks need OpenSSH 8.2 or later.") from error
