"""Values as JSON. Other programs rely on these names: add to them, never rename or remove."""

from typing import Any

import msgspec

from reef_lsp.engine.check import CheckResult
from reef_lsp.engine.coverage import CheckCoverage
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review.ack_places import AckPlace, AckPlaces
from reef_lsp.engine.review.branch import BranchDecision
from reef_lsp.engine.review.watching import Watch
from reef_lsp.model.ack import Ack, AckState, AckStatus, InvalidAck, Lapse
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Span
from reef_lsp.model.run import SourceKey
from reef_lsp.model.source import SourceStatus

Json = dict[str, Any]


def finding_json(finding: Finding) -> Json:
    report = finding.report
    return {
        "findingId": finding.id,
        "code": report.code,
        "severity": report.severity,
        "message": report.message,
        "sourceTool": finding.source,
        **_origin_json(finding.source_key),
        "subjectKind": report.subject_kind,
        "subjectId": report.path,
        **_span_json(report.span, 1 if report.subject_kind == "file" else None),
        "snippet": finding.snippet,
        "symbol": finding.anchor.symbol,
        "url": report.url,
        "tags": report.tags,
        "related": [
            {"subjectId": other.path, **_span_json(other.span, None), "message": other.message}
            for other in report.related
        ],
        "fixes": [
            {
                "title": fix.title,
                "safe": fix.safe,
                "edits": [
                    {**_span_json(edit.span, None), "text": edit.shown} for edit in fix.edits
                ],
            }
            for fix in report.fixes
        ],
        "identity": {"matchBasedId": finding.match_id, "ruleId": report.code},
        "createdAt": finding.created_at,
        "lastSeenAt": finding.last_seen_at,
        "status": finding.status,
        "freshness": finding.freshness,
        "ack": ack_json(finding.ack) if finding.ack else None,
        "lapsedAck": _lapse_json(finding.lapse) if finding.lapse else None,
    }


def ack_json(ack: Ack) -> Json:
    return {
        "ackId": ack.id,
        "kind": ack.kind,
        "reason": ack.reason,
        "by": ack.by,
        "byAgent": ack.by_agent,
        "at": ack.at,
        "scope": ack.scope,
        "expires": ack.expires and ack.expires.isoformat(),
        "imported": ack.adopted,
        **({"keptIn": "REEF_HOME"} if ack.private else {}),
    }


def ack_status_json(status: AckStatus) -> Json:
    ack = status.ack
    return {
        **ack_json(ack),
        "state": status.state,
        "cause": status.cause,
        "sourceTool": ack.source,
        "code": ack.code,
        "path": ack.path,
        "symbol": ack.anchor.symbol,
        "findingIds": status.finding_ids,
        "signed": status.signed,
        "proposedBy": ack.proposed_by,
    }


def invalid_ack_json(invalid: InvalidAck) -> Json:
    if invalid.ack:
        known = ack_status_json(AckStatus(invalid.ack, AckState.INVALID))
    else:
        unknown = dict.fromkeys(("reason", "by", "at", "code", "sourceTool"))
        known = {"ackId": invalid.id, "state": AckState.INVALID, "path": invalid.file, **unknown}
    return known | {"file": invalid.file, "cause": invalid.problem}


def acks_json(view: View) -> list[Json]:
    places = AckPlaces(view)
    lapses = {finding.lapse.ack.id: finding.lapse for finding in view.findings if finding.lapse}
    rows = [
        ack_status_json(status)
        | _place_json(places.of(status.ack, status.finding_ids))
        | {"changes": _changes_json(lapses.get(status.ack.id))}
        for status in view.acks
    ]
    return [*rows, *map(invalid_ack_json, view.invalid)]


def _place_json(place: AckPlace) -> Json:
    """Where an ack's code is now. Its `path` is where it was made."""
    return {"currentPath": place.path, "line": place.line, "snippet": place.snippet}


def decision_json(decision: BranchDecision) -> Json:
    ack = decision.ack
    return {
        "action": decision.deed,
        **ack_json(ack),
        "state": decision.state,
        "sourceTool": ack.source,
        "code": ack.code,
        "path": ack.path,
        "symbol": ack.anchor.symbol,
        **_place_json(decision.place),
        "proposedBy": ack.proposed_by,
        "replaces": decision.earlier and ack_json(decision.earlier),
    }


def watch_json(watch: Watch) -> Json:
    places = msgspec.to_builtins(watch.places)
    return {"scope": watch.scope, "places": places, "unfollowed": watch.unfollowed}


def source_json(status: SourceStatus) -> Json:
    return {
        "name": status.name,
        "state": status.state,
        "detail": status.detail,
        "remedy": status.remedy,
        **_origin_json(status.source_key),
        "version": status.version,
        "lastRunAt": status.last_run_at,
    }


def verdict_json(result: CheckResult) -> Json:
    """What every surface says of a check, beside its findings and sources."""
    comments = [
        {"path": new.path, "line": new.line, "text": new.text, "sourceTool": new.source}
        for new in result.new_comments
    ]
    return {
        "verdict": result.verdict,
        "reasons": result.reasons,
        "coverage": _coverage_json(result.coverage),
        **({"newComments": comments} if comments else {}),
        **({"unstagedAcks": result.unstaged} if result.unstaged else {}),
        **(
            {"decisions": list(map(decision_json, result.decisions))}
            if result.request.since
            else {}
        ),
    }


def _coverage_json(coverage: CheckCoverage) -> Json:
    return {
        "sources": [
            {
                "name": status.name,
                **_origin_json(status.source_key),
                "checkedFiles": status.checked_files,
                "excludedFiles": status.excluded_files,
            }
            for status in coverage.sources
        ],
        "uncheckedLanguages": [
            {"language": each.language, "files": each.files, "advice": each.advice}
            for each in coverage.unchecked_languages
        ],
        "absentSources": [
            {"name": each.name, "findings": each.findings, "acks": each.acks}
            for each in coverage.absent_sources
        ],
        "absentSubmodules": coverage.absent_submodules,
        "absentFiles": coverage.absent_files,
    }


def _lapse_json(lapse: Lapse) -> Json:
    return ack_json(lapse.ack) | {"cause": lapse.cause, "changes": _changes_json(lapse)}


def _changes_json(lapse: Lapse | None) -> list[Json]:
    return [
        {
            "text": str(change),
            "label": change.label,
            "difference": change.difference,
            "path": change.place and change.place.path,
            "line": change.place and change.place.lines[0],
            "endLine": change.place and change.place.lines[1],
        }
        for change in (lapse.changes if lapse else ())
    ]


def _origin_json(source_key: SourceKey) -> Json:
    return {
        "origin": "imported" if source_key.imported else "local",
        "category": source_key.category,
    }


def _span_json(span: Span | None, absent: int | None) -> Json:
    if span is None:
        return dict.fromkeys(("line", "column", "endLine", "endColumn"), absent)
    return {
        "line": span.line,
        "column": span.column,
        "endLine": span.end_line,
        "endColumn": span.end_column,
    }
