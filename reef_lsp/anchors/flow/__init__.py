"""Scope `flow`: a flagged statement, and what can reach it."""

from reef_lsp.anchors.flow.changes import changes
from reef_lsp.anchors.flow.flows import Flows

__all__ = ["Flows", "changes"]
