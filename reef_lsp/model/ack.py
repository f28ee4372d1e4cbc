"""Acks, and what becomes of them."""

from datetime import date
from enum import StrEnum

from msgspec import Struct, field

from reef_lsp.model.anchor import Anchor
from reef_lsp.model.flow import FlowChange
from reef_lsp.model.run import SourceKey

BASELINE_REASON = "In the baseline, and not reviewed"
FLOW_DIGITS = 40  # 160 bits, so that nobody can find two flows with one digest
_NAMED = 3  # changed places in one line


class Scope(StrEnum):
    STATEMENT = "statement"
    FLOW = "flow"  # and what can reach it
    FUNCTION = "function"  # and the whole function


class AckKind(StrEnum):
    REVIEW = "review"
    BASELINE = "baseline"
    INLINE = "inline"  # an imported log carries an accepted suppression


class AckState(StrEnum):
    HOLDING = "holding"
    LAPSED = "lapsed"
    EXPIRED = "expired"
    UNUSED = "unused"
    UNCHECKED = "unchecked"
    INVALID = "invalid"
    PROPOSED = "proposed"


class Cause(StrEnum):
    """Why an ack no longer covers its place."""

    CODE_CHANGED = "code changed"
    CONTEXT_CHANGED = "surrounding code changed"
    FINDING_CHANGED = "finding changed"  # same code and analyzer, but another token or name
    MEASURE_GREW = "measure grew"
    ANALYZER_CHANGED = "analyzer changed"
    AMBIGUOUS = "ambiguous"  # it cannot be told apart from identical code
    EXPIRED = "expired"
    REVIEWED_NOTHING = "reviewed nothing"  # an old ack of a whole file, or of a dependency


class LookAlikes(
    Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, rename="camel", gc=False
):
    """What else stood in the project when an ack was made, so that none of it inherits the ack."""

    elsewhere: tuple[int, ...] = ()  # sets of clues, as bits, that fitted another scope too
    closely: tuple[int, ...] = ()  # the same, among scopes that had every one of its siblings
    homes: tuple[str, ...] = ()  # where those scopes were, if there were only a few
    twins: tuple[int, ...] = ()  # sets of clues that fitted an identical finding in its own scope
    twin_blocks: tuple[str, ...] = ()  # where the nearest of those twins stood
    neighbours: tuple[str, ...] = ()  # other findings of the rule in its scope
    namesakes: str = ""  # digest of all paths with its base name, if another had its symbol too
    with_twins: bool = False  # all its twins went into the baseline too


class Ack(Struct, frozen=True, omit_defaults=True, gc=False):
    id: str
    kind: AckKind
    # Where the finding came from; the ack holds for all of that source. The store has this name.
    source_key: SourceKey = field(name="channel")
    code: str
    path: str
    scope: Scope
    anchor: Anchor
    look_alikes: LookAlikes
    reason: str
    by: str
    at: str
    expires: date | None = None  # the last day on which it holds, in UTC
    analyzer_version: str = ""
    signature: str | None = None
    adopted: bool = False  # made from a suppression comment, not by a review in Reef
    proposed_by: str | None = None
    replaces: str | None = None  # the ack that this one renews or re-anchors
    by_agent: bool = False  # no person reviewed it, and `by` says so too
    private: bool = False  # kept under REEF_HOME, as its digests would give a secret away
    algorithm: int = 1  # that made its anchor
    flow: str = ""  # digest of what can reach the statement, if that was reviewed too
    watched: tuple[tuple[str, str], ...] = ()  # a label and a short digest for each place in that
    line: int | None = None  # where it was made. Only for people: nothing is matched by it
    stamp: str = ""  # of its finding. While one has that, the ack is placed there without a parse
    copy_of: str | None = None  # the ack that a person made, if `tidy` has rewritten it since

    @property
    def source(self) -> str:
        return self.source_key.source


class Lapse(Struct, frozen=True, gc=False):
    ack: Ack
    cause: Cause
    changes: tuple[FlowChange, ...] = ()  # where its flow differs from the reviewed one

    @property
    def summary(self) -> str:
        if self.cause is Cause.EXPIRED:
            return f"Ack {self.ack.id} expired on {self.ack.expires}"
        places = [str(change) for change in self.changes[:_NAMED]]
        places += [f"and {more} more"] if (more := len(self.changes[_NAMED:])) else []
        said = f"Ack {self.ack.id} lapsed ({self.cause})"
        return f"{said}: {', '.join(places)}" if places else said


class InvalidAck(Struct, frozen=True):
    """An ack file or baseline line that holds nothing, and why."""

    file: str
    problem: str
    ack: Ack | None = None  # it could be read, but the policy refuses it

    @property
    def id(self) -> str:
        return self.ack.id if self.ack else self.file.rpartition("/")[2].removesuffix(".json")


class AckStatus(Struct, frozen=True, gc=False):
    ack: Ack
    state: AckState
    cause: Cause | None = None
    finding_ids: tuple[str, ...] = ()  # that it holds, or used to cover, or is proposed for
    signed: bool = False  # by an allowed signer, and verified
