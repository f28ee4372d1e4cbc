"""How current a source's results are."""

from enum import StrEnum

from msgspec import Struct

from reef_lsp.model.run import FileOutcome, SourceKey


class SourceState(StrEnum):
    FRESH = "fresh"
    STALE = "stale"
    FAILED = "failed"
    UNTRUSTED = "untrusted"
    UNVERIFIED = "unverified"  # imported, and cannot be re-run
    NEVER_RUN = "never_run"


class SourceStatus(Struct, frozen=True):
    source_key: SourceKey
    state: SourceState
    detail: str
    remedy: str = ""
    version: str = ""
    last_run_at: str | None = None
    checked_files: int = 0  # that a current run covers
    excluded_files: int = 0  # that its own configuration leaves out
    only_unparsed: bool = False  # it is stale for no other cause than syntax errors
    only_other_inputs: bool = False  # it is stale, yet its last run saw each file as it is now
    leaves_out: str | None = None  # a file of its kind that no imported log has covered
    stand_in: bool = False  # the bundled analyzer runs in place of the project's untrusted one

    @property
    def name(self) -> str:
        return self.source_key.source

    @property
    def is_current(self) -> bool:
        return self.state in (SourceState.FRESH, SourceState.UNVERIFIED)

    @property
    def is_idle(self) -> bool:
        """It has no file to check, so it neither vouches for anything nor stands in the way."""
        nothing_due = self.state is SourceState.NEVER_RUN and not self.remedy
        return not self.checked_files and (self.is_current or nothing_due)


class Coverage(Struct, frozen=True, gc=False):
    """The last run's word on one file, and the inputs that it rests on."""

    digest: str
    key: str
    result: FileOutcome
    run: int = 0
    reef: str = ""  # the version that anchored its findings


class LastRun(Struct, frozen=True):
    number: int  # its place on the chain
    at: str
    version: str
    failure: str | None = None
    remedy: str = ""
    reach: tuple[str, ...] = (".",)  # the folders and files that imports have covered
