"""What a run admits to not having analyzed, and whether it finished at all."""

import re
from collections.abc import Iterator

from msgspec import Struct

from reef_lsp.analyzers.sarif.locations import PROJECT, ArtifactResolver
from reef_lsp.analyzers.sarif.producers import Producer
from reef_lsp.analyzers.sarif.rules import text_of
from reef_lsp.analyzers.sarif.schema import ArtifactLocation, Descriptor, Notification, Run, item_at
from reef_lsp.model.run import FileOutcome, Outcome

_UNPARSED = re.compile(
    r"(?:syntax|pars(?:e|ing)|lexical|extraction)[ _-]?(?:error|warning)"
    r"|partial ?parsing|(?:failed|unable) to parse|could not (?:be )?parse",
    re.IGNORECASE,
)
_GAVE_UP = re.compile(r"time(?:d )?out|out of memory|stack overflow", re.IGNORECASE)
_MAX_DETAIL = 300


class Trouble(Struct, frozen=True):
    """A notification which says that some or all of the work was not done."""

    outcome: FileOutcome
    files: list[ArtifactLocation]
    is_guess: bool = False  # its file was picked out of the message


def troubles_of(run: Run, producer: Producer) -> Iterator[Trouble]:
    for invocation in run.invocations or ():
        for notification in (
            *(invocation.tool_execution_notifications or ()),
            *(invocation.tool_configuration_notifications or ()),
        ):
            if trouble := _trouble(notification, run, producer):
                yield trouble


def coverage_of(
    run: Run, troubles: list[Trouble], resolver: ArtifactResolver
) -> tuple[dict[str, FileOutcome], str | None]:
    """The files that were not analyzed, and why the run resolves nothing, if it does not."""
    unanalyzed: dict[str, FileOutcome] = {}
    general = []
    for trouble in troubles:
        is_lost = trouble.is_guess and not any(map(resolver.files_meant, trouble.files))
        if is_lost or all(resolver.subject(file) == PROJECT for file in trouble.files):
            general.append(trouble.outcome.detail)
        for file in trouble.files:
            for path in resolver.files_meant(file):
                unanalyzed.setdefault(path, trouble.outcome)
    for invocation in run.invocations or ():
        if invocation.execution_successful is False:
            causes = [*general, *(trouble.outcome.detail for trouble in troubles)]
            cause = causes[0] if causes else detail(invocation.exit_code_description or "")
            return unanalyzed, "the run is marked as unsuccessful" + (cause and f": {cause}")
    if general:
        return unanalyzed, f"the run reported an error: {general[0]}"
    if run.external_property_file_references and run.external_property_file_references.results:
        return unanalyzed, "the run keeps results in other files, which Reef does not open"
    if run.properties and run.properties.is_partial is True:
        return unanalyzed, "Reef wrote the run with an option that leaves findings out"
    if run.results is None:
        return unanalyzed, "the run has no `results`, which means that the tool did not finish"
    return unanalyzed, None


def detail(message: str) -> str:
    """Its first line: the rest tends to be a stack trace, or to quote the source."""
    return message.strip().partition("\n")[0].rstrip(": \r")[:_MAX_DETAIL]


def _trouble(notification: Notification, run: Run, producer: Producer) -> Trouble | None:
    descriptor = _descriptor(notification, run)
    default = descriptor.default_configuration
    level = (notification.level or (default and default.level) or "warning").lower()
    message = text_of(notification.message, descriptor.message_strings)
    label = f"{descriptor.id or ''} {detail(message)}"
    is_unparsed = _UNPARSED.search(label)
    is_error = level == "error"
    if not (is_error or (level == "warning" and (is_unparsed or _GAVE_UP.search(label)))):
        return None
    files = [
        location.physical_location.artifact_location
        for location in notification.locations or ()
        if location.physical_location and location.physical_location.artifact_location
    ]
    pattern = producer.file_in_notification
    named = pattern.search(f"{message}\n") if pattern and not files else None
    if named:
        files = [ArtifactLocation(named[1])]
    if not (files or is_error or pattern):
        return None  # a general warning that merely mentions parsing or a time limit
    outcome = Outcome.UNPARSED if is_unparsed else Outcome.FAILED
    cause = detail(message) or descriptor.id or "no cause given"
    return Trouble(FileOutcome(outcome, cause), files, bool(named))


def _descriptor(notification: Notification, run: Run) -> Descriptor:
    reference, declared = notification.descriptor, run.tool.driver.notifications
    if reference is None:
        return Descriptor()
    if reference.id is None:
        return item_at(declared, reference.index) or Descriptor()
    return next((d for d in declared or () if d.id == reference.id), Descriptor(reference.id))
