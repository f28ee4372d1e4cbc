"""`--format sarif`: SARIF 2.1.0, with one run for each source and category."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from urllib.parse import quote

from reef_lsp import __version__
from reef_lsp.cli import terminal
from reef_lsp.cli.formats import notices
from reef_lsp.cli.formats.notices import as_text
from reef_lsp.cli.formats.output import Output
from reef_lsp.engine import (
    Json,
    ack_json,
    in_reading_order,
)
from reef_lsp.files.paths import to_os
from reef_lsp.model.ack import Ack, AckKind
from reef_lsp.model.finding import Finding, Freshness, Status
from reef_lsp.model.report import Severity, Span, SubjectKind, Tag
from reef_lsp.model.run import SourceKey
from reef_lsp.settings.reading import SETTINGS_FILE

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {Severity.ERROR: "error", Severity.WARN: "warning", Severity.INFO: "note"}
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_FOREIGN_SCHEME = re.compile(r"(?!file:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_FIRST_LINE = Span(1, 1, 1, 1)
_IN_URI = "%/:?#@!$&'()*+,;="


def write(listing: Output) -> None:
    by_source_key: dict[SourceKey, list[Finding]] = {
        status.source_key: [] for status in listing.sources
    }
    for finding in sorted([*listing.findings, *listing.suppressed], key=in_reading_order):
        by_source_key.setdefault(finding.source_key, []).append(finding)
    writer = _Writer(listing)
    # With no source, there still has to be a run to say so.
    runs = [writer.run(*each) for each in by_source_key.items()] or [
        writer.run(SourceKey("reef"), [])
    ]
    terminal.write_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": runs})


class _Writer:
    def __init__(self, listing: Output) -> None:
        self._listing = listing
        self._prefix = notices.repository_prefix(listing)
        self._statuses = {status.source_key: status for status in listing.sources}
        listed = [*listing.findings, *listing.suppressed]
        self._has_suppressions = any(finding.ack for finding in listed)
        self._counts = Counter(f.source_key for f in listing.view.findings if not _is_absent(f))

    def run(self, source_key: SourceKey, findings: Sequence[Finding]) -> Json:
        rules = {finding.report.code: finding for finding in findings}
        indexes = {code: index for index, code in enumerate(rules)}
        driver: Json = {
            "name": as_text(source_key.source),
            "rules": list(map(_rule, rules.values())),
        }
        status = self._statuses.get(source_key)
        if status and status.version:
            driver["version"] = as_text(status.version)
        run: Json = {
            "tool": {"driver": driver},
            "conversion": {"tool": {"driver": {"name": "reef", "version": __version__}}},
            "columnKind": "unicodeCodePoints",
            "invocations": [self._invocation(source_key)],
            "artifacts": self._artifacts(findings),
            "results": [self._result(f, indexes[f.report.code]) for f in findings],
            "properties": {"reef.workspace": self._prefix},
        }
        if sum(not _is_absent(finding) for finding in findings) < self._counts[source_key]:
            run["properties"]["reef.partial"] = True  # so that importing it resolves nothing
        # A consumer takes two runs of one tool and category for one, of which the last wins.
        is_second = source_key.imported and SourceKey(source_key.source) in self._statuses
        if category := source_key.category or ("imported" if is_second else ""):
            run["automationDetails"] = {"id": f"{as_text(category)}/"}
        return run

    def _invocation(self, source_key: SourceKey) -> Json:
        listing, status = self._listing, self._statuses.get(source_key)
        own = (
            notices.shortfall_of(status) if status else f"{source_key.source} checked nothing here"
        )
        gaps = listing.check.gaps if listing.check else ()
        errors = [f"{gap.cause}. {gap.remedy}".strip() for gap in gaps] + [own or ""]
        said = [_notification("error", text) for text in errors if text]
        said += [
            _notification("error", each.text)
            | {"locations": [_location(self._file(each.path), Span(each.line, 1, each.line, 1))]}
            for each in notices.objections_of(listing)
            if each.path
        ]
        is_successful = not said
        if status and status.is_idle:
            said.append(_notification("note", f"{source_key.source} had no file to check."))
        if listing.check and listing.check.already_open:
            said.append(_notification("note", "Findings that were open at the base are left out."))
        return {"executionSuccessful": is_successful, "toolExecutionNotifications": said}

    def _artifacts(self, findings: Sequence[Finding]) -> list[Json]:
        """A hash says that the results describe this very file, so it is given only if they do."""
        freshness = defaultdict(set)
        for finding in findings:
            if finding.report.subject_kind is SubjectKind.FILE and not _is_absent(finding):
                freshness[finding.report.path].add(finding.freshness)
        tree = self._listing.view.tree
        return [
            {"location": self._file(path), "hashes": {"sha-256": hashlib.sha256(data).hexdigest()}}
            for path, labels in freshness.items()
            if labels == {Freshness.FRESH} and path in tree  # an ignored file may be a short secret
            if (data := tree.data(path)) is not None
        ]

    def _result(self, finding: Finding, rule_index: int) -> Json:
        report = finding.report
        message = {"text": as_text(report.message) or as_text(report.code)}
        if notes := list(notices.notes_on(self._listing, finding)):
            paragraphs = (as_text(text) for text in (report.message, *notes))
            message["markdown"] = "\n\n".join(_PUNCTUATION.sub(r"\\\g<0>", p) for p in paragraphs)
        result: Json = {
            "ruleId": as_text(report.code),
            "ruleIndex": rule_index,
            "level": _LEVELS[report.severity],
            "message": message,
            "locations": [self._shown_location(finding)],
            "partialFingerprints": {"matchBasedId/v1": finding.match_id},
            "properties": self._properties(finding),
        }
        if (true := self._true_location(finding)) != result["locations"][0]:
            result["properties"]["reef.place"] = true["physicalLocation"]
        if report.related:
            result["relatedLocations"] = [
                {"id": number, "message": {"text": as_text(other.message or other.path)}}
                | _location(self._file(other.path), other.span)
                for number, other in enumerate(report.related, 1)
            ]
        if self._has_suppressions:  # the standard wants them on every result, or on none
            result["suppressions"] = [_suppression(finding.ack)] if finding.ack else []
        if _is_absent(finding):
            result["baselineState"] = "absent"
        return result

    def _properties(self, finding: Finding) -> Json:
        properties: Json = {"status": finding.status, "freshness": finding.freshness}
        if finding.report.tags:
            properties["tags"] = sorted(set(finding.report.tags))
        if command := self._listing.ack_command(finding, for_ci=True):
            properties["ackCommand"] = command
        if finding.lapse:
            properties["lapsedAck"] = _review(finding.lapse.ack) | {
                "cause": finding.lapse.cause,
                "changes": [as_text(str(change)) for change in finding.lapse.changes],
            }
        return properties

    def _shown_location(self, finding: Finding) -> Json:
        """GitHub refuses a whole log for one result with no file, or with another URI scheme."""
        report = finding.report
        is_foreign = report.subject_kind is SubjectKind.EXTERNAL and _FOREIGN_SCHEME.match(
            report.path
        )
        if report.subject_kind is SubjectKind.PROJECT or is_foreign:
            return _location(self._file(SETTINGS_FILE), _FIRST_LINE)
        file = self._true_location(finding)["physicalLocation"]["artifactLocation"]
        return _location(file, report.span or _FIRST_LINE)

    def _true_location(self, finding: Finding) -> Json:
        report = finding.report
        if report.subject_kind is SubjectKind.PROJECT:
            return {"physicalLocation": {}}
        if report.subject_kind is SubjectKind.EXTERNAL:
            return _location({"uri": quote(report.path, _IN_URI, errors="replace")}, report.span)
        return _location(self._file(report.path), report.span)

    def _file(self, path: str) -> Json:
        return {"uri": quote(os.fsencode(to_os(self._prefix + path))), "uriBaseId": "%SRCROOT%"}


def _is_absent(finding: Finding) -> bool:
    return finding.status is Status.RESOLVED or finding.freshness is Freshness.HISTORICAL


def _rule(finding: Finding) -> Json:
    report = finding.report
    rule: Json = {"id": as_text(report.code)}
    if report.url:
        rule["helpUri"] = quote(report.url, _IN_URI, errors="replace")
    if Tag.SECURITY in report.tags:
        rule["properties"] = {"tags": [Tag.SECURITY]}
    return rule


def _location(file: Json, span: Span | None) -> Json:
    physical = {"artifactLocation": file}
    if span:
        physical["region"] = {
            "startLine": span.line,
            "startColumn": span.column,
            "endLine": span.end_line,
            "endColumn": span.end_column,
        }
    return {"physicalLocation": physical}


def _suppression(ack: Ack) -> Json:
    return {
        "kind": "inSource" if ack.kind is AckKind.INLINE else "external",
        "status": "accepted",
        "justification": as_text(ack.reason),
        "properties": _review(ack),
    }


def _review(ack: Ack) -> Json:
    return ack_json(ack) | {"reason": as_text(ack.reason), "by": as_text(ack.by)}


def _notification(level: str, text: str) -> Json:
    return {"level": level, "message": {"text": as_text(text)}}
