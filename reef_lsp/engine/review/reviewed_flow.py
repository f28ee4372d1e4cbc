"""Find, in a commit, the flow that an ack reviewed."""

import os

from reef_lsp.acks.anchoring import reviewed_span
from reef_lsp.anchors.document import open_document
from reef_lsp.anchors.flow import Flows
from reef_lsp.engine.findings.view import View
from reef_lsp.files import git
from reef_lsp.files.paths import from_os
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree, Overlay
from reef_lsp.model.ack import Ack
from reef_lsp.model.finding import Finding
from reef_lsp.model.flow import Flow

_ROUNDS = 8  # the old version of one file may lead to the next


def flow_at(view: View, commit: str, ack: Ack, finding: Finding) -> tuple[FileTree, Flow] | None:
    """With the files as they were. None unless its digest is the ack's, which proves it."""
    disk, now = view.state.disk, view.relocator.document(finding.report.path)
    data = git.file_at(disk.root, commit, ack.path)
    if data is None or now is None or not ack.flow:
        return None
    texts = {ack.path: Text.decode(data)}
    span = reviewed_span(finding.report.span, finding.anchor)
    spans = open_document(ack.path, texts[ack.path]).relocate(now, span) if span else [None]
    options = "--name-only", "--no-renames", "--relative", "-z"
    names = git.ask(disk.root, "diff", *options, commit, "--") or b""
    changed = {from_os(os.fsdecode(name)) for name in names.split(b"\0") if name} - {ack.path}
    for _ in range(_ROUNDS):
        tree = Overlay(disk, dict(texts))
        flows = Flows(tree)
        for flow in (flows.of(ack.path, each) for each in spans):
            if flow.digest.startswith(ack.flow):
                return tree, flow
        if not (wanted := changed & flows.consulted):
            break
        changed -= wanted
        olds = {path: git.file_at(disk.root, commit, path) for path in wanted}
        texts |= {path: Text.decode(old) for path, old in olds.items() if old is not None}
    return None
