"""What a source says, before Reef has anchored it or given it an identity."""

from enum import StrEnum

from msgspec import Struct


class Span(Struct, frozen=True, order=True, array_like=True, gc=False):
    """Lines and columns start at 1, columns count code points, and the end is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int


class Severity(StrEnum):
    ERROR = "error"
    WARN = "warn"
    INFO = "info"

    def at_least(self, other: "Severity") -> bool:
        return _GRAVEST_FIRST.index(self) <= _GRAVEST_FIRST.index(other)


_GRAVEST_FIRST = tuple(Severity)


class SubjectKind(StrEnum):
    FILE = "file"
    PROJECT = "project"  # the result has no location
    EXTERNAL = "external"  # its file is not in this workspace


class Tag(StrEnum):
    UNNECESSARY = "unnecessary"
    DEPRECATED = "deprecated"
    SECURITY = "security"  # the source itself classes the rule as a security rule
    SECRET = "secret"  # the source itself says that the flagged value is a secret
    UNCHECKED = "unchecked"  # says that the file could not be analyzed, so it cannot be acked


class Tie(StrEnum):
    """What ties a report to the text that its file had when Reef received it."""

    CURRENT = "current"  # Reef ran the analyzer, or the log's hash or snippet matches
    UNKNOWN = "unknown"  # the log has neither
    OUTDATED = "outdated"  # the file differs from the log's, but the flagged code is at the span
    MISPLACED = "misplaced"  # the file differs, and the span may point at other code


class Edit(Struct, frozen=True, omit_defaults=True, gc=False):
    span: Span
    text: str
    masked: str | None = None  # if the text holds a secret

    @property
    def shown(self) -> str:
        return self.text if self.masked is None else self.masked


class Fix(Struct, frozen=True, gc=False):
    """The analyzer's own fix. Its edits are valid only for the text that was analyzed."""

    title: str
    edits: tuple[Edit, ...]
    safe: bool = False


class Related(Struct, frozen=True, gc=False):
    path: str
    span: Span | None
    message: str


class Report(Struct, frozen=True, omit_defaults=True, gc=False):
    code: str
    message: str
    severity: Severity
    path: str  # relative to the workspace; as the log wrote it if external; "." for the project
    span: Span | None = None  # None: the whole file
    subject_kind: SubjectKind = SubjectKind.FILE
    url: str | None = None
    tags: tuple[Tag, ...] = ()
    related: tuple[Related, ...] = ()
    fixes: tuple[Fix, ...] = ()
    tie: Tie = Tie.CURRENT
    suppression: str | None = None  # the justification, if the producer itself suppressed it
