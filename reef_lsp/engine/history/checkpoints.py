"""Hold the workspace's chain against checkpoints: Reef's own, and those that people keep."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from reef_lsp import evidence
from reef_lsp.acks import signatures
from reef_lsp.engine.review.ack_writer import AckWriter
from reef_lsp.engine.sources.recording import record_of
from reef_lsp.engine.workspace import Workspace
from reef_lsp.evidence import Checkpoint
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.home import state_folder, unusable_home
from reef_lsp.store.chain import Anchoring

RESTART = "restart"
HOW_TO_RESTART = (
    "If you know why, as when a damaged store was moved aside, "
    "put that on record with `reef evidence restart --reason TEXT`."
)


def take_checkpoint(workspace: Workspace, *, sign: bool = False) -> Checkpoint:
    """One to keep elsewhere."""
    if problem := workspace.verify().problem:
        remedy = "A checkpoint would vouch for it, so none was made. See `reef verify`."
        raise ReefError(f"the chain is broken: {problem}", remedy)
    checkpoint = workspace.store.chain.checkpoint()
    if checkpoint is None:
        raise ReefError("the chain is empty, so there is nothing to pin", "Run `reef check` first.")
    if not sign:
        return checkpoint
    key = signatures.signing_key(workspace.root)
    checkpoint = replace(checkpoint, by=_identity(workspace))
    return replace(
        checkpoint, signature=signatures.sign(checkpoint.signed_text, key, workspace.root)
    )


def is_checkpoint_signed(checkpoint: Checkpoint, signers: str) -> bool:
    """By a key that `signers`, the text of an allowed-signers file, lists for its author."""
    if not (checkpoint.signature and checkpoint.by):
        return False
    return signatures.is_signed_by(
        checkpoint.signed_text, checkpoint.signature, checkpoint.by, signers
    )


def restart_chain(workspace: Workspace, reason: str) -> Anchoring:
    """Give up a checkpoint that the chain no longer extends, and say so on the chain."""
    store, kept = workspace.store, workspace.store.chain.checkpoints
    reason = reason.encode(errors="replace").decode().strip()
    if not reason:
        raise ReefError("starting over needs a reason", "Say what happened to the old chain.")
    result = workspace.verify()
    if problem := result.chain.problem:
        raise ReefError(
            f"the chain itself is broken: {problem}",
            f"Move {_store_files(workspace)} aside first. Your acks are not affected.",
        )
    lost = result.anchoring
    if kept is None or lost.problem is None:
        raise ReefError("the chain contradicts no checkpoint, so there is nothing to start over")
    content = {"reason": reason, "problem": lost.problem}
    content["checkpoint"] = msgspec.to_builtins(lost.checkpoint)
    subject = evidence.Ref("workspace", ".")
    store.chain.append([record_of(RESTART, subject, content, _identity(workspace))])
    try:
        with kept.locked():
            if checkpoint := store.chain.checkpoint():
                kept.keep(checkpoint)
    except OSError as error:
        raise unusable_home(kept.file.parent, error.strerror or error) from error
    return lost


def restarts(workspace: Workspace) -> list[evidence.Record]:
    """Of a chain that has been verified."""
    found = workspace.chain.records_with(f'"kind":"{RESTART}"'.encode())
    records = map(evidence.loads, found)
    return [evidence.read_record(wire) for wire in records if wire["kind"] == RESTART]


def _identity(workspace: Workspace) -> str:
    return AckWriter(workspace.snapshot().view(())).by


def _store_files(workspace: Workspace) -> Path:
    return state_folder(workspace.root) / "reef.db*"
