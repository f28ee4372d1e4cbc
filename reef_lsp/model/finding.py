"""Findings: as they are remembered, and as they stand against the tree now."""

from enum import StrEnum
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.model.ack import Ack, Lapse, Scope
from reef_lsp.model.anchor import ALGORITHM, Anchor
from reef_lsp.model.report import Report
from reef_lsp.model.run import SourceKey


class Status(StrEnum):
    OPEN = "open"
    SUPPRESSED = "suppressed"
    STALE = "stale"
    RESOLVED = "resolved"


class Freshness(StrEnum):
    LIVE = "live"
    FRESH = "fresh_indexed"
    STALE = "stale"
    CONTRADICTED = "contradicted"
    HISTORICAL = "historical"
    UNKNOWN = "unknown"


class HasAnchor(Protocol):
    """A finding's anchor, which may be made only when it is asked for."""

    @property
    def anchor(self) -> Anchor: ...
    @property
    def match_id(self) -> str: ...
    @property
    def stamp(self) -> str:
        """Digest of the very text and reports that the anchor is made from; "" if unknown."""


class Fingerprint(Struct, frozen=True, gc=False):
    """One that is made already."""

    anchor: Anchor
    match_id: str
    stamp: str = ""


class AnchoredReport(Struct, frozen=True, gc=False):
    """A report, anchored in one version of its file."""

    report: Report
    fingerprint: HasAnchor
    snippet: str = ""
    digest: str = ""  # of the version of the file that the span refers to
    key: str = ""  # digest of the run's other inputs
    version: str = ""  # of the analyzer

    @property
    def anchor(self) -> Anchor:
        return self.fingerprint.anchor

    @property
    def match_id(self) -> str:
        return self.fingerprint.match_id


class StoredFinding(Struct, frozen=True, gc=False):
    id: str
    anchored: AnchoredReport
    created_at: str
    last_seen_at: str
    resolved_at: str | None = None


class Finding(Struct, frozen=True, gc=False):
    """A remembered finding, followed to where its code is now."""

    id: str
    source_key: SourceKey
    report: Report
    fingerprint: HasAnchor
    snippet: str
    analyzer_version: str
    created_at: str
    last_seen_at: str
    freshness: Freshness
    status: Status
    ack: Ack | None = None
    lapse: Lapse | None = None
    context_changed: bool = False  # since it was reported, in what scope `function` adds
    algorithm: int = ALGORITHM  # that made the anchor; another only if it comes from an old ticket
    ticket_scope: Scope | None = None  # the default where its ticket was printed

    @property
    def anchor(self) -> Anchor:
        """The first to ask pays for a parse of the file, as with `match_id`."""
        return self.fingerprint.anchor

    @property
    def match_id(self) -> str:
        return self.fingerprint.match_id

    def with_anchor(self, anchor: Anchor, match_id: str = "") -> "Finding":
        return replace(self, fingerprint=Fingerprint(anchor, match_id or self.match_id))

    @property
    def source(self) -> str:
        return self.source_key.source

    @property
    def line(self) -> int:
        return self.report.span.line if self.report.span else 1

    @property
    def column(self) -> int:
        return self.report.span.column if self.report.span else 1

    @property
    def code_changed(self) -> bool:
        """Has the flagged code changed since it was reported? Then there is nothing to ack."""
        return not self.anchor.code

    @property
    def is_unresolved(self) -> bool:
        """Does it ask for attention? A historical one does not: nothing checks its file now."""
        wanted = self.status is Status.OPEN or self.status is Status.STALE
        return wanted and self.freshness is not Freshness.HISTORICAL

    @property
    def place(self) -> str:
        return f"{self.report.path}:{self.line}" if self.report.span else self.report.path
