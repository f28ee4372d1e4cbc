"""The engine's front: all that a surface may import from it.

A `Workspace` takes changes. An immutable `Snapshot` answers questions. A `CheckResult` holds the
one verdict. Only runs are stored: status and freshness are worked out for each snapshot.
"""

from typing import TYPE_CHECKING

from reef_lsp.acks.format import id_of as ack_id_of
from reef_lsp.acks.signatures import SIGNERS_FILE
from reef_lsp.analyzers.servers import ServerIdentity
from reef_lsp.engine.check import CheckRequest, CheckResult, Verdict
from reef_lsp.engine.findings.masking import Masks, in_ci
from reef_lsp.engine.findings.view import ALL, STATUSES, View, in_reading_order
from reef_lsp.engine.json import (
    Json,
    ack_json,
    ack_status_json,
    acks_json,
    decision_json,
    finding_json,
    invalid_ack_json,
    source_json,
    verdict_json,
    watch_json,
)
from reef_lsp.engine.on_demand import OnDemand
from reef_lsp.engine.review.ack_places import AckPlace, AckPlaces
from reef_lsp.engine.review.branch import BranchDecision, Deed, decisions_since
from reef_lsp.engine.review.outcome import Decided, Effect, NeedsConsent
from reef_lsp.engine.review.refusal import refusal
from reef_lsp.engine.review.review_diff import ReviewDiffs
from reef_lsp.engine.review.shown import (
    ChangedSinceShown,
    Seen,
    all_as_seen,
    as_seen,
    quickly_as_seen,
)
from reef_lsp.engine.review.targets import LOCATION
from reef_lsp.engine.review.terms import kept_expiry, read_expiry, read_scope, usual_scope
from reef_lsp.engine.review.watching import Watch, changed_places, watch_of
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.engine.snapshot_builder import Overrides
from reef_lsp.engine.workspace import Workspace
from reef_lsp.store.chain import Chain
from reef_lsp.store.owner import Presence
from reef_lsp.store.store import Store

if TYPE_CHECKING:
    from reef_lsp.engine.adoption.adopting import Adoption, adopt
    from reef_lsp.engine.adoption.attribution import Case
    from reef_lsp.engine.adoption.fixers import KEPT_FROM_FIXER
    from reef_lsp.engine.fixing.buffer import fix_buffer
    from reef_lsp.engine.fixing.checkers import CopyFixChecker
    from reef_lsp.engine.fixing.edits import edited, edits_between
    from reef_lsp.engine.fixing.files import Fixes, fix_files
    from reef_lsp.engine.fixing.guard import AckGuard
    from reef_lsp.engine.fixing.offers import fixer_notes, may_fix
    from reef_lsp.engine.fixing.rounds import FixRounds
    from reef_lsp.engine.gc import (
        Stray,
        collect_garbage,
        delete_store,
        stray_stores,
        unused_installs,
    )
    from reef_lsp.engine.history.checkpoints import (
        HOW_TO_RESTART,
        is_checkpoint_signed,
        restart_chain,
        restarts,
        take_checkpoint,
    )
    from reef_lsp.engine.history.exporting import export_chain
    from reef_lsp.engine.history.trend import Point, group_of, trend_of
    from reef_lsp.engine.keystrokes import anchor_ahead
    from reef_lsp.engine.review.undone_acks import undone_acks
    from reef_lsp.engine.served.source import Judgement, ServedFile, ServedSource, rests_on_others
    from reef_lsp.engine.setup.fixtures import broken_test_data, exclude_broken_test_data
    from reef_lsp.engine.setup.listing_sources import has_comments, left_out, list_sources
    from reef_lsp.engine.setup.offers import offers, rival_hooks
    from reef_lsp.engine.sources.importing import read_sarif
else:
    # A check needs none of these, and should not wait for them to load.
    _ON_DEMAND = {
        "adoption.adopting": "Adoption adopt",
        "adoption.attribution": "Case",
        "adoption.fixers": "KEPT_FROM_FIXER",
        "fixing.buffer": "fix_buffer",
        "fixing.checkers": "CopyFixChecker",
        "fixing.edits": "edited edits_between",
        "fixing.files": "Fixes fix_files",
        "fixing.guard": "AckGuard",
        "fixing.offers": "fixer_notes may_fix",
        "fixing.rounds": "FixRounds",
        "gc": "Stray collect_garbage delete_store stray_stores unused_installs",
        "history.checkpoints": (
            "HOW_TO_RESTART is_checkpoint_signed restart_chain restarts take_checkpoint"
        ),
        "history.exporting": "export_chain",
        "history.trend": "Point group_of trend_of",
        "keystrokes": "anchor_ahead",
        "review.undone_acks": "undone_acks",
        "served.source": "Judgement ServedFile ServedSource rests_on_others",
        "setup.fixtures": "broken_test_data exclude_broken_test_data",
        "setup.listing_sources": "has_comments left_out list_sources",
        "setup.offers": "offers rival_hooks",
        "sources.importing": "read_sarif",
    }

    def __getattr__(name: str) -> object:
        for module, names in _ON_DEMAND.items():
            if name in names.split():
                return getattr(OnDemand(module), name)
        raise AttributeError(name)


__all__ = [
    "ALL",
    "HOW_TO_RESTART",
    "KEPT_FROM_FIXER",
    "LOCATION",
    "SIGNERS_FILE",
    "STATUSES",
    "AckGuard",
    "AckPlace",
    "AckPlaces",
    "Adoption",
    "BranchDecision",
    "Case",
    "Chain",
    "ChangedSinceShown",
    "CheckRequest",
    "CheckResult",
    "CopyFixChecker",
    "Decided",
    "Deed",
    "Effect",
    "FixRounds",
    "Fixes",
    "Json",
    "Judgement",
    "Masks",
    "NeedsConsent",
    "Overrides",
    "Point",
    "Presence",
    "ReviewDiffs",
    "Seen",
    "ServedFile",
    "ServedSource",
    "ServerIdentity",
    "Snapshot",
    "Store",
    "Stray",
    "Verdict",
    "View",
    "Watch",
    "Workspace",
    "ack_id_of",
    "ack_json",
    "ack_status_json",
    "acks_json",
    "adopt",
    "all_as_seen",
    "anchor_ahead",
    "as_seen",
    "broken_test_data",
    "changed_places",
    "collect_garbage",
    "decision_json",
    "decisions_since",
    "delete_store",
    "edited",
    "edits_between",
    "exclude_broken_test_data",
    "export_chain",
    "finding_json",
    "fix_buffer",
    "fix_files",
    "fixer_notes",
    "group_of",
    "has_comments",
    "in_ci",
    "in_reading_order",
    "invalid_ack_json",
    "is_checkpoint_signed",
    "kept_expiry",
    "left_out",
    "list_sources",
    "may_fix",
    "offers",
    "quickly_as_seen",
    "read_expiry",
    "read_sarif",
    "read_scope",
    "refusal",
    "restart_chain",
    "restarts",
    "rests_on_others",
    "rival_hooks",
    "source_json",
    "stray_stores",
    "take_checkpoint",
    "trend_of",
    "undone_acks",
    "unused_installs",
    "usual_scope",
    "verdict_json",
    "watch_json",
    "watch_of",
]
