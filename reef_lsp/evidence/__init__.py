"""Records named after their content, and hash chains of them that verify from their bytes alone.

Knows nothing of findings and imports nothing else from Reef, so it can be used alone.
"""

from reef_lsp.evidence.chain import Link, Verdict, link_after, verify_chain
from reef_lsp.evidence.checkpoint import Checkpoint, create_checkpoint, read_checkpoint
from reef_lsp.evidence.encoding import EvidenceError, canonical, loads
from reef_lsp.evidence.export import verify_export, write_export
from reef_lsp.evidence.record import Provenance, Record, Ref, create_record, read_record

__all__ = [
    "Checkpoint",
    "EvidenceError",
    "Link",
    "Provenance",
    "Record",
    "Ref",
    "Verdict",
    "canonical",
    "create_checkpoint",
    "create_record",
    "link_after",
    "loads",
    "read_checkpoint",
    "read_record",
    "verify_chain",
    "verify_export",
    "write_export",
]
