"""One run's results, as reports on the workspace's files."""

import base64
from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from reef_lsp.analyzers.definition import shipped
from reef_lsp.analyzers.rule_ids import is_in, precise_rule, rule_link
from reef_lsp.analyzers.sarif import schema
from reef_lsp.analyzers.sarif.locations import ArtifactResolver, Subject
from reef_lsp.analyzers.sarif.producers import Producer, source_of
from reef_lsp.analyzers.sarif.regions import RegionConverter, as_written
from reef_lsp.analyzers.sarif.revisions import PROSE_OR_LOG, differing
from reef_lsp.analyzers.sarif.rules import RunRules, text_of
from reef_lsp.analyzers.sarif.schema import ArtifactLocation, PhysicalLocation, Result
from reef_lsp.analyzers.sarif.ties import Placer, compare, says_what_was_analyzed
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.model.report import Edit, Fix, Related, Report, SubjectKind, Tag, Tie
from reef_lsp.settings.definition import Definition

# Any other kind is kept: a word that Reef does not know is no reason to hide a result.
_NOT_PROBLEMS = frozenset({"pass", "notApplicable", "informational"})
_NOWHERE = PhysicalLocation()


def is_finding(result: Result) -> bool:
    return result.kind not in _NOT_PROBLEMS and result.baseline_state != "absent"


def primary(result: Result) -> PhysicalLocation:
    if result.properties and result.properties.place is not None:
        return result.properties.place
    for location in result.locations or ():
        if location.physical_location:
            return location.physical_location
    return _NOWHERE


class Reporter:
    def __init__(
        self, run: schema.Run, producer: Producer, resolver: ArtifactResolver, tree: FileTree
    ) -> None:
        self._producer = producer
        self._resolver = resolver
        self._tree = tree
        self._rules = RunRules(run, producer)
        self._definition = shipped().get(source_of(run), Definition())
        self._artifacts = _artifacts_by_file(run, resolver)
        revisions = (each.revision_id for each in run.version_control_provenance or ())
        self._differing = differing(tree, list(filter(None, revisions)))

    def reports(self, results: Sequence[Result]) -> list[Report]:
        """In the log's order, though each file is read only once."""
        by_subject: dict[Subject, list[int]] = defaultdict(list)
        for index, result in enumerate(results):
            by_subject[self._resolver.subject(primary(result).artifact_location)].append(index)
        reports = {}
        for subject, indexes in by_subject.items():
            placer = self._placer(subject.path) if subject.kind is SubjectKind.FILE else None
            for index in indexes:
                reports[index] = self._report(results[index], subject, placer)
        return [reports[index] for index in range(len(results))]

    def changed_files(self) -> dict[str, str]:
        """Those of which the log describes another version, each with how that is known."""
        changed = {p: why for p, why in self._differing.items() if not PROSE_OR_LOG.search(p)}
        for path, artifacts in self._artifacts.items():
            data = self._tree.data(path)
            is_same = None if data is None else compare(artifacts, data)[0]
            if is_same:
                changed.pop(path, None)
            elif is_same is False:
                changed[path] = "the log was made from another version of this file"
        return changed

    def _placer(self, path: str) -> Placer | None:
        data = self._tree.data(path)
        if data is None:
            return None
        is_same, analyzed = compare(self._artifacts.get(path, ()), data)
        if is_same is None and path in self._differing:
            is_same = False
        return Placer(Text.decode(analyzed), self._producer, is_same)

    def _report(self, result: Result, subject: Subject, placer: Placer | None) -> Report:
        rule = self._rules.of(result)
        message, tags = rule.message(result), rule.tags_for(result)
        if self._producer.is_reef:
            tags = _own_tags(result)
        it, location = self._definition, primary(result)
        code = precise_rule(it.rules, rule.code, message)
        if it.whole_lines and (region := location.region) and not self._producer.is_reef:
            has_place = (region.start_line or 0) > 1 or not is_in(it.rules.dependency, code)
            lines = replace(region, start_column=None, end_column=None) if has_place else region
            location = replace(location, region=lines)
        span, tie = None, Tie.UNKNOWN
        fixes: tuple[Fix, ...] = ()
        if placer:
            repair = self._producer.repair
            repaired = repair(location, subject.path, placer.ruler.text) if repair else location
            span, tie = placer.place(repaired)
            # A fix is measured like its result, so it is wrong wherever that needed repair.
            if result.fixes and repaired == location and tie in (Tie.CURRENT, Tie.UNKNOWN):
                offered = (self._fix(fix, subject, placer.ruler) for fix in result.fixes)
                fixes = tuple(filter(None, offered))
        elif subject.kind is not SubjectKind.PROJECT:
            span = as_written(location.region)
        elif name := _logical_name(result):
            # The message is all that tells such results apart.
            message = message if name in message else f"{message} (in {name})"
        return Report(
            code=code,
            message=message,
            severity=rule.severity(result),
            path=subject.path,
            span=span,
            subject_kind=subject.kind,
            url=rule.url or rule_link(it, code),
            tags=tags,
            related=self._related(result, primary(result)),
            fixes=fixes,
            tie=tie,
            suppression=None if Tag.UNCHECKED in tags else _suppression(result),
        )

    def _related(self, result: Result, main: PhysicalLocation) -> tuple[Related, ...]:
        related = []
        further = () if self._producer.is_reef else result.locations or ()
        for location in (*further, *(result.related_locations or ())):
            physical = location.physical_location
            if physical is None or physical is main:
                continue
            subject = self._resolver.subject(physical.artifact_location)
            text = self._tree.text(subject.path) if subject.kind is SubjectKind.FILE else None
            if text is not None:
                span = RegionConverter(text, self._producer).flagged(physical.region)
                related.append(Related(subject.path, span, text_of(location.message)))
        return tuple(related)

    def _fix(self, fix: schema.Fix, subject: Subject, ruler: RegionConverter) -> Fix | None:
        """All of it or nothing, since half a fix breaks the code."""
        edits = []
        for change in fix.artifact_changes or ():
            if self._resolver.subject(change.artifact_location) != subject:
                return None
            for replacement in change.replacements or ():
                region, inserted = replacement.deleted_region, _text(replacement.inserted_content)
                span = ruler.exact(region) if region and not ruler.is_past_the_end(region) else None
                if span is None or inserted is None:
                    return None
                edits.append(Edit(span, inserted))
        return Fix(text_of(fix.description) or "Apply the fix", tuple(edits)) if edits else None


def _artifacts_by_file(
    run: schema.Run, resolver: ArtifactResolver
) -> Mapping[str, list[schema.Artifact]]:
    by_file = defaultdict(list)
    for index, artifact in enumerate(run.artifacts or ()):
        if says_what_was_analyzed(artifact):
            subject = resolver.subject(ArtifactLocation(index=index))
            if subject.kind is SubjectKind.FILE:
                by_file[subject.path].append(artifact)
    return by_file


def _own_tags(result: Result) -> tuple[Tag, ...]:
    given = result.properties and result.properties.tags
    return tuple(tag for tag in Tag if isinstance(given, list) and tag in given)


def _suppression(result: Result) -> str | None:
    """Its justification; None unless there are suppressions, and every one is accepted."""
    suppressions = result.suppressions or ()
    if {each.status or each.state or "accepted" for each in suppressions} != {"accepted"}:
        return None
    return next((each.justification for each in suppressions if each.justification), "")


def _logical_name(result: Result) -> str | None:
    for location in result.locations or ():
        for logical in location.logical_locations or ():
            return logical.fully_qualified_name or logical.name
    return None


def _text(content: schema.Content | None) -> str | None:
    """None for bytes that are not text."""
    if content is None or content.text is not None or content.binary is None:
        return (content and content.text) or ""
    try:
        return base64.b64decode(content.binary, validate=True).decode()
    except ValueError:
        return None
