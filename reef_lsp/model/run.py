"""A run: one source's look at some files, and how far it got with each."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

from msgspec import Struct

from reef_lsp.model.report import Report


class SourceKey(Struct, frozen=True, order=True):
    """A line of runs that replace each other. Channels of a source share acks and nothing else."""

    source: str
    imported: bool = False
    category: str = ""


class Outcome(StrEnum):
    ANALYZED = "analyzed"  # the only outcome that resolves findings
    EXCLUDED = "excluded"  # the analyzer's own configuration leaves the file out
    UNPARSED = "unparsed"  # it has a syntax error, which a report names
    FAILED = "failed"  # it was skipped, or could not be read
    OUTDATED = "outdated"  # an imported log was made from another version of it


class FileOutcome(Struct, frozen=True, omit_defaults=True, gc=False):
    outcome: Outcome
    detail: str = ""  # the cause, for any outcome that needs explaining


ANALYZED = FileOutcome(Outcome.ANALYZED)


class RunResult(Struct, frozen=True):
    """A file that is missing from `files` was not analyzed."""

    version: str
    command: Sequence[str]
    reports: Sequence[Report]
    files: Mapping[str, FileOutcome]


class ImportedRun(Struct, frozen=True):
    """One run of a SARIF log. It covers every file but those in `unanalyzed`."""

    source_key: SourceKey
    version: str
    reports: Sequence[Report]
    unanalyzed: Mapping[str, FileOutcome]
    failure: str | None = None  # why the run resolves nothing
