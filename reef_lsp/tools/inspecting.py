"""Tools that gather all that is known about one thing."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from reef_lsp.engine import (
    ALL,
    Json,
    Snapshot,
    View,
    finding_json,
    source_json,
)
from reef_lsp.files.paths import is_within, within
from reef_lsp.index import reading, rows
from reef_lsp.index.extract import has_facts
from reef_lsp.index.json import ROUTES_AND_TABLES, fact_json, index_json
from reef_lsp.index.references.finding import Finder
from reef_lsp.index.snapshot import IndexSnapshot, LiveReading
from reef_lsp.index.sql.migrations import is_migration
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding, Freshness
from reef_lsp.model.index.fact import Fact
from reef_lsp.tools.index_reading import allowed, index_snapshot
from reef_lsp.tools.masked import masked
from reef_lsp.tools.references import definitions_of, symbol_json
from reef_lsp.tools.tool import AnyTool, Reading, Selection, SnapshotTool, workspace_path
from reef_lsp.tools.whole_view import whole_view

_MEANINGS = {
    Freshness.LIVE: "worked out just now",
    Freshness.FRESH: "its inputs are unchanged",
    Freshness.STALE: "an input has changed",
    Freshness.CONTRADICTED: "a newer reading disagrees",
    Freshness.HISTORICAL: "its file or its source is gone",
    Freshness.UNKNOWN: "nothing ties it to the present",
}


class _Subject(Reading, frozen=True, kw_only=True):
    file_path: str | None = None
    subject_id: str | None = None

    def reads_findings(self) -> Selection | None:
        subject = self.file_path or self.subject_id
        return Selection([subject] if subject else ())


class ReefInspect(_Subject, frozen=True, kw_only=True):
    symbol: str | None = None


class EvidenceConfidence(_Subject, frozen=True, kw_only=True):
    id: str | None = None
    fact_id: str | None = None
    finding_id: str | None = None
    fingerprint: str | None = None

    def reads_findings(self) -> Selection | None:
        named = self.id or self.fact_id or self.finding_id or self.fingerprint or ""
        return None if named.startswith(rows.ID_PREFIX) else super().reads_findings()


def why_no_facts(indexed: IndexSnapshot, path: str) -> str | None:
    """For a path that no refresh would give any."""
    tree = indexed.status.tree
    if path in tree:
        is_read = has_facts(path) or is_migration(path)
        return None if is_read else "Reef reads no facts from this kind of file."
    if path == "." or any(each.startswith(f"{path}/") for each in tree.paths):
        return None
    return "It is ignored or excluded." if tree.exists(path) else "There is no such file."


def _inspect(snapshot: Snapshot, asked: ReefInspect) -> Json:
    if asked.symbol:
        named = asked.file_path or asked.subject_id
        path = workspace_path(snapshot, named) if named else None
        if answer := _inspect_symbol(snapshot, asked, asked.symbol, path):
            return answer
        raise ReefError(f"nothing here defines `{asked.symbol}`", "Try cross_search.")
    subject = workspace_path(snapshot, _only(asked, "filePath, subjectId or symbol"))
    view = snapshot.view([subject])
    with index_snapshot(snapshot, asked) as indexed:
        facts = _about(indexed, asked, subject)
        answer = _known_json(indexed, asked, view, facts, _findings(asked, view))
        importers = list(_importers(indexed, subject))
        note = None if facts else why_no_facts(indexed, subject)
    is_name = asked.subject_id and not (facts or snapshot.tree.exists(subject))
    return (is_name and _inspect_symbol(snapshot, asked, subject, None)) or {
        "subjectId": subject,
        "note": note,
        **answer,
        "importedBy": importers[: asked.limit],
        "importedByTotal": len(importers),
    }


def _inspect_symbol(snapshot: Snapshot, asked: Reading, symbol: str, path: str | None) -> Json:
    """Empty if nothing defines it."""
    with index_snapshot(snapshot, asked, live=LiveReading.ALL_DIRTY) as indexed:
        finder = Finder(indexed)
        definitions = definitions_of(finder, symbol, path)
        if not definitions:
            return {}

        def is_inside(path: str | None, line: int | None) -> bool:
            return any(d.path == path and d.line <= (line or 0) <= d.end_line for d in definitions)

        paths = sorted({each.path for each in definitions})
        view = snapshot.view(paths)
        findings = [f for f in _findings(asked, view) if is_inside(f.report.path, f.line)]
        facts = reading.current(indexed, "symbol", paths)
        facts = [fact for fact in facts if is_inside(fact.subject, fact.value["line"])]
        return {
            "subjectId": paths[0] if len(paths) == 1 else None,
            "symbol": symbol,
            **symbol_json(finder, definitions, asked.limit),
            **_known_json(indexed, asked, view, facts, findings),
        }


def _known_json(
    indexed: IndexSnapshot, asked: Reading, view: View, facts: list[Fact], findings: list[Finding]
) -> Json:
    return {
        **asked.page("facts", facts, partial(fact_json, indexed)),
        "findings": list(map(finding_json, findings[: asked.limit])),
        "findingsTotal": len(findings),
        "runs": [source_json(s) for s in view.sources if s.last_run_at and not s.is_idle],
        "sources": list(map(source_json, view.sources)),
        "index": index_json(indexed, ROUTES_AND_TABLES),
    }


def _confidence(snapshot: Snapshot, asked: EvidenceConfidence) -> Json:
    named = _only(asked, "filePath, subjectId or an id")
    if asked.file_path or asked.subject_id:
        subject = workspace_path(snapshot, named)
        view = snapshot.view([subject])
        findings = _findings(asked, view)
    else:
        is_fact = named.startswith(rows.ID_PREFIX)
        subject, view = None, snapshot.view(()) if is_fact else whole_view(snapshot)
        findings = [f for f in view.select([ALL], ()) if named in (f.id, f.match_id)]
    with index_snapshot(snapshot, asked) as indexed:
        facts = _about(indexed, asked, subject) if subject else reading.with_id(indexed, named)
        if not (subject or facts or findings):
            raise ReefError(
                f"no fact or finding has the id `{named}`",
                "Give a whole factId, findingId or matchBasedId. Old facts are dropped in time.",
            )
        items: list[Fact | Finding] = [*findings, *facts]
        return asked.page("items", items, partial(_item_json, indexed)) | {
            "counts": Counter(_freshness(item).value for item in items),
            "sources": list(map(source_json, view.sources)) if subject or findings else [],
            "index": index_json(indexed),
        }


def _only(asked: _Subject, wanted: str) -> str:
    fields = ("file_path", "subject_id", "id", "fact_id", "finding_id", "fingerprint")
    given: set[str] = {value for field in fields if (value := getattr(asked, field, None))}
    if len(given) != 1:
        cause = "more than one thing was named" if given else "nothing was named"
        raise ReefError(cause, f"Give one of {wanted}.")
    return given.pop()


def _findings(asked: Reading, view: View) -> list[Finding]:
    if asked.freshness_policy == "allow_stale":
        return view.select([ALL], ())
    return [f for f in view.findings if f.freshness is not Freshness.CONTRADICTED]


def _about(indexed: IndexSnapshot, asked: Reading, subject: str) -> list[Fact]:
    """A file or a folder; or else a table, with the places that use it."""
    facts = reading.current(indexed, None, [subject])
    is_path = indexed.status.tree.exists(subject) or subject in indexed.entries
    if not is_path:
        modelled = [fact for fact in reading.current(indexed, "db_table") if "model" in fact.value]
        others = [*reading.of_schemas(indexed), *modelled, *reading.current(indexed, "db_usage")]
        facts += [f for f in others if f.subject != subject and _is_of_table(f, subject)]
    return facts + allowed(asked, reading.old(indexed, None, [subject]), is_named=True)


def _is_of_table(fact: Fact, subject: str) -> bool:
    value = fact.value
    if value.get("via") == "rpc" and value["model"] == subject:
        return True
    in_schema, _, table = str(value.get("table") or value.get("name")).rpartition(".")
    schema, _, name = subject.removeprefix(rows.DATABASE_PREFIX).rpartition(".")
    in_schema = in_schema or value.get("schema", "")
    return table.casefold() == name.casefold() and (schema in ("", in_schema) or not in_schema)


def _importers(indexed: IndexSnapshot, subject: str) -> Iterator[Json]:
    project, importers = indexed.project, indexed.graph.importers
    wanted = set(within(importers, [subject]))
    for path in sorted({each for target in wanted for each in importers[target]}):
        if is_within(path, [subject]):
            continue
        for each, targets in zip(project.files[path].imports, project.targets[path], strict=True):
            if not wanted.isdisjoint(targets):
                place = {"subjectId": path, "line": each.span.line}
                what = {"module": each.module, "names": each.names}
                yield place | what | {"freshness": indexed.freshness(path)}


def _freshness(item: Fact | Finding) -> Freshness:
    return item.provenance.freshness if isinstance(item, Fact) else item.freshness


def _item_json(indexed: IndexSnapshot, item: Fact | Finding) -> Json:
    if isinstance(item, Fact):
        body = {"type": "fact", **fact_json(indexed, item)}
    else:
        body = {"type": "finding", **finding_json(item)}
    return body | {"why": _MEANINGS[_freshness(item)]}


TOOLS: list[AnyTool] = [
    SnapshotTool(
        "reef_inspect",
        "All that is known of a file, folder, table or `symbol`: facts, findings, who imports it; "
        "for a symbol, the routes that lead to it and the tables that it reaches through calls.",
        ReefInspect,
        masked(_inspect),
    ),
    SnapshotTool(
        "evidence_confidence",
        "Is it still true? The freshness of a file's facts and findings, or of one by its id.",
        EvidenceConfidence,
        masked(_confidence),
    ),
]
