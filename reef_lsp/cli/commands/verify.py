"""`reef verify`."""

from pathlib import Path

import click

from reef_lsp import evidence
from reef_lsp.cli import terminal
from reef_lsp.cli.session import Session, existing_store
from reef_lsp.engine import HOW_TO_RESTART, SIGNERS_FILE, is_checkpoint_signed, restarts
from reef_lsp.evidence import Checkpoint, Verdict
from reef_lsp.evidence.files import verify_file
from reef_lsp.evidence.log import SECRET_VARIABLE, secret_from_environment
from reef_lsp.files.paths import find_root
from reef_lsp.model.decoding import decode
from reef_lsp.model.errors import ReefError, counted

_MAX_BYTES = 1024 * 1024
_UNSEEN = "so a cut tail or a wholly rewritten chain would not show"
_FILE = click.Path(path_type=Path)


@click.command()
@click.argument("target", metavar="[DIR|FILE]", required=False, type=_FILE)
@click.option("--checkpoint", "kept", metavar="FILE", type=_FILE, help="The chain must extend it.")
@click.option(
    "--signers", metavar="FILE", type=_FILE, help="One of these must have signed the checkpoint."
)
def verify(target: Path | None, kept: Path | None, signers: Path | None) -> int:
    """Check the workspace's chain and ack files, a run, a fleet, an export or a log."""
    if signers and not kept:
        raise ReefError("--signers needs --checkpoint", "Only a checkpoint is signed.")
    if target and target.is_dir():
        if kept:
            raise ReefError("--checkpoint is for one chain", "A folder's seal takes its place.")
        return terminal.FINE if _verify_folder(target) else terminal.NO
    try:
        checkpoint = evidence.read_checkpoint(_read(kept)) if kept else None
    except evidence.EvidenceError as error:
        terminal.say(f"The checkpoint {kept} is unusable: {error}")
        return terminal.NO
    if target:
        is_fine = _verify_file(target, checkpoint, signers)
    else:
        is_fine = _verify_workspace(checkpoint, signers)
    return terminal.FINE if is_fine else terminal.NO


def _verify_workspace(checkpoint: Checkpoint | None, signers: Path | None) -> bool:
    workspace = Session().workspace
    result = workspace.verify()
    is_anchored = is_signed = True
    if result.damage:
        terminal.say("The chain could not be read, as the store was damaged.")
    elif _say_chain(result.chain):
        own = result.anchoring
        if own.problem:
            terminal.say(f"Anchored: no. The history is broken: {own.problem}.")
            terminal.say(HOW_TO_RESTART)
        elif checkpoint:
            is_anchored = _say_anchor(checkpoint, workspace.chain.mismatch(checkpoint), "the")
        else:
            _say_anchor(own.checkpoint, None, "this machine's")
        is_signed = _say_signed(checkpoint, signers)
        for record in restarts(workspace):
            terminal.say(f"Started over on {record.provenance.at}: {record.content['reason']}")
    terminal.say(*(f"{invalid.file} is invalid: {invalid.problem}" for invalid in result.invalid))
    entries = f" and {counted(result.baselined, 'baseline entry')}" if result.baselined else ""
    terminal.say(f"Verified {counted(result.acks, 'ack file')}{entries}.")
    return result.ok and is_anchored and is_signed


def _verify_file(file: Path, checkpoint: Checkpoint | None, signers: Path | None) -> bool:
    secret, hash_there = secret_from_environment(), None
    unkeyed: evidence.Link | None = None

    def visit(record: evidence.Record, link: evidence.Link) -> None:
        """A workspace's checkpoint pins the links that its keyed export has without the secret."""
        nonlocal hash_there, unkeyed
        if checkpoint and link.sequence < checkpoint.length:
            unkeyed = evidence.link_after(unkeyed, record) if secret else link
            if link.sequence == checkpoint.length - 1:
                hash_there = link.hash if link.hash == checkpoint.head else unkeyed.hash

    try:
        verdict = verify_file(file, secret, visit)
    except OSError as error:
        raise ReefError(f"cannot read {file}: {error.strerror}") from error
    if verdict.needs_secret:
        raise ReefError(f"{file} is keyed with a secret", f"Give it in {SECRET_VARIABLE}.")
    if not _say_chain(verdict):
        return False
    mismatch = checkpoint.mismatch(verdict.length, hash_there) if checkpoint else None
    return all([_say_anchor(checkpoint, mismatch, "the"), _say_signed(checkpoint, signers)])


def _verify_folder(folder: Path) -> bool:
    from reef_lsp.agents import recorded  # slow to import
    from reef_lsp.agents.fleet.folder import pins

    found, store = recorded.recorded_in(folder), existing_store()
    verdict = found.verify(store)
    seal = verdict.seal
    if seal is None:
        terminal.say(f"The {found.kind} does not verify: {verdict.problem}")
        return False
    parts = [f"{name} has {counted(log.length, 'link')}" for name, log in verdict.logs.items()]
    if found.kind == "fleet":
        parts.append(f"and pins {counted(len(list(pins(folder))), 'run')}")
    terminal.say(
        f"The {found.kind} is consistent: {', '.join(parts)}, seal {seal.digest}.",
        f"Its verdict was: {seal.about.get('verdict')}.",
    )
    if store and recorded.is_anchored(seal, store):
        terminal.say("Anchored: yes, its seal is on this workspace's chain.")
    else:
        terminal.say("Anchored: no, its seal was not found on this workspace's chain.")
    terminal.say(f"Signed: no{', but it is keyed with the secret' if seal.keyed else ''}.")
    return True


def _say_chain(verdict: Verdict) -> bool:
    if not verdict.consistent:
        terminal.say(f"The chain is broken: {verdict.problem}")
    elif verdict.head is None:
        terminal.say("The chain is empty: it has no records.")
    else:
        records = counted(verdict.length, "record")
        terminal.say(f"The chain is consistent: {records}, head {verdict.head}.")
    return verdict.consistent


def _say_anchor(checkpoint: Checkpoint | None, mismatch: str | None, whose: str) -> bool:
    if checkpoint is None:
        terminal.say(f"Anchored: no. There is no checkpoint, {_UNSEEN}.")
    elif mismatch:
        terminal.say(f"Anchored: no. The history is broken: {mismatch}.")
    else:
        pins = f"which pins {counted(checkpoint.length, 'record')}"
        terminal.say(f"Anchored: yes, it extends {whose} checkpoint of {checkpoint.at}, {pins}.")
    return mismatch is None


def _say_signed(checkpoint: Checkpoint | None, required: Path | None) -> bool:
    signers = required or find_root(Path.cwd()) / SIGNERS_FILE
    if checkpoint is None or checkpoint.signature is None:
        terminal.say("Signed: no, though --signers asks for it." if required else "Signed: no.")
        return not required
    if not (required or signers.is_file()):
        terminal.say(f"Signed: not checked, as there is no {SIGNERS_FILE} and no --signers.")
        return True
    if is_checkpoint_signed(checkpoint, decode(_read(signers)).replace("\r\n", "\n")):
        terminal.say(f"Signed: yes, by {checkpoint.by}.")
        return True
    terminal.say(f"Signed: no. The checkpoint was changed, or {signers} does not list its key.")
    return False


def _read(file: Path) -> bytes:
    """It may be a pipe, such as `<(git show main:checkpoint.json)`."""
    try:
        with open(file, "rb") as opened:
            return opened.read(_MAX_BYTES)
    except OSError as error:
        raise ReefError(f"cannot read {file}: {error.strerror}") from error
