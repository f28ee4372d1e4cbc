"""What someone needs to know before they start on a task, within a budget."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Annotated

from msgspec import Meta

from reef_lsp.engine import Json, Masks, Snapshot
from reef_lsp.files.paths import is_within
from reef_lsp.index.conventions import infer
from reef_lsp.index.search import repo_map
from reef_lsp.index.search.query import DefinedName, RankedSearch, best_first, relation
from reef_lsp.index.search.words import parts_of, stem
from reef_lsp.index.snapshot import IndexSnapshot, LiveReading
from reef_lsp.model.finding import Finding, Freshness
from reef_lsp.model.report import Severity
from reef_lsp.tools.budget import MOST_TOKENS, Budget, brief_index_json, size
from reef_lsp.tools.conventions import convention_json
from reef_lsp.tools.index_reading import index_snapshot, question
from reef_lsp.tools.instructions import instructions_for
from reef_lsp.tools.masked import masked
from reef_lsp.tools.repo_map import REPO_MAP
from reef_lsp.tools.tool import (
    AnyTool,
    FindingsReading,
    SnapshotTool,
    workspace_paths,
)

_LISTS = ("files", "activeFindings", "conventions", "instructions")
_SEEDS = 5  # the best matches, whose neighbours in the import graph matter too
_LEAST_RELEVANCE = 0.05  # beside 1 for the best match
_DEFINITIONS_SHOWN = 6
_EXCERPT_LINES = 30
_SHORTEST_CUT = 40
_MANY = 999_999  # holds the place of a count that is not known yet


class ContextPacket(FindingsReading, frozen=True, kw_only=True):
    request: str
    focus_files: tuple[str, ...] = ()
    budget_tokens: Annotated[int, Meta(ge=25, le=MOST_TOKENS)] = 4000
    limit: Annotated[int, Meta(ge=1)] = 12


def _packet(snapshot: Snapshot, asked: ContextPacket) -> Json:
    request, start = question(asked.request, "request"), int(asked.cursor or 0)
    named = workspace_paths(snapshot, asked.focus_files) or []
    answer: Json = {**{name: [] for name in _LISTS}, "truncated": False}
    budget, files = Budget(asked.budget_tokens, answer), answer["files"]
    with index_snapshot(snapshot, asked, live=LiveReading.NEW_FILES) as indexed:
        scout = RankedSearch(indexed, request, named)
        ranked = _ranked(indexed, scout, named)
        offered = ranked[start : start + asked.limit]
        entries = (_file_json(indexed, scout, path, ranked[:_SEEDS]) for path in offered)
        budget.fill(files, islice(entries, 1))
        budget.put(answer, {"index": brief_index_json(indexed)})
        budget.put(answer, {"total": len(ranked), "nextCursor": str(_MANY)})
        budget.put(answer, {"omitted": dict.fromkeys(_LISTS, _MANY)})
        budget.fill(files, entries if files else (), share=0.35)
        paths = offered[: len(files)]
        definitions = {
            path: scout.definitions(path) or repo_map.notable(indexed, path)
            for path in paths
            if path in indexed.present
        }
        conventions = _conventions(indexed, request, paths)

    scope = list(dict.fromkeys([*named, *paths]))
    view = snapshot.view(scope)
    # No findings is good news only if something has looked.
    budget.put(answer, {"sources": [{"name": s.name, "state": s.state} for s in view.sources]})
    findings = _most_pressing(view.findings, named, paths)
    instructions = instructions_for(view.tree, scope)
    budget.fill(answer["activeFindings"], map(_finding_json, findings), share=0.3)
    _add_instructions(budget, instructions, share=0.5)
    budget.fill(answer["conventions"], conventions, share=0.3)
    _add_definitions(budget, definitions)
    more = map(_finding_json, findings[len(answer["activeFindings"]) :])
    budget.fill(answer["activeFindings"], more, share=0.5)
    _add_excerpts(budget, view.masks, definitions)

    counts = len(offered), len(findings), len(conventions), len(instructions)
    wanted = zip(_LISTS, counts, strict=True)
    omitted = {name: min(count - len(answer[name]), _MANY) for name, count in wanted}
    is_cut = any(omitted.values()) or any("truncated" in each for each in answer["instructions"])
    end = start + len(files)
    cursor = str(end) if start < end < len(ranked) else None
    budget.update({"omitted": omitted, "truncated": is_cut, "nextCursor": cursor})
    return answer


def _ranked(indexed: IndexSnapshot, scout: RankedSearch, named: Sequence[str]) -> list[str]:
    """The files that were named, then those that match or are tied by imports to one that does."""
    top = max(scout.scores.values(), default=1)
    # Squared, so that a close neighbour of the best match beats a file that shares one word.
    own = {path: (score / top) ** 2 for path, score in scout.scores.items()}
    seeds = {path: own[path] for path in scout.ranked[:_SEEDS]} | dict.fromkeys(scout.focus, 1.0)
    near = indexed.graph.around(seeds)
    relevance = {
        path: (own.get(path, 0) + near.get(path, 0) / 2) if path not in seeds else seeds[path] * 1.5
        for path in own.keys() | near.keys()
        if path in indexed.present
    }
    relevant = best_first({p: each for p, each in relevance.items() if each >= _LEAST_RELEVANCE})
    first = [path for path in named if path in indexed.status.tree]
    return list(dict.fromkeys([*first, *relevant]))


def _file_json(indexed: IndexSnapshot, scout: RankedSearch, path: str, best: Sequence[str]) -> Json:
    why = (scout.why(path) or relation(indexed, path, best)) if path in indexed.present else ""
    others = "in focus" if path not in indexed.present else "two imports away from a match"
    return {"subjectId": path, "why": why or others, "freshness": indexed.freshness(path)}


def _conventions(indexed: IndexSnapshot, request: str, paths: Sequence[str]) -> list[Json]:
    """First those that these files follow, or that share a word with the request."""
    asked = set(map(stem, parts_of(request)))
    conventions = sorted(
        indexed.derived("conventions", lambda: infer(indexed.project)),
        key=lambda each: (
            set(paths).isdisjoint(each.paths)
            + asked.isdisjoint(map(stem, parts_of(f"{each.kind} {each.name}")))
        ),
    )
    return [each | {"evidence": each["evidence"][:1]} for each in map(convention_json, conventions)]


def _most_pressing(
    findings: Sequence[Finding], named: Sequence[str], paths: Sequence[str]
) -> list[Finding]:
    places = {path: number for number, path in enumerate(paths)}
    return sorted(
        (finding for finding in findings if finding.is_unresolved),
        key=lambda finding: (
            not is_within(finding.report.path, named),
            list(Severity).index(finding.report.severity),
            places.get(finding.report.path, len(paths)),
        ),
    )


def _finding_json(finding: Finding) -> Json:
    report = finding.report
    return {
        "findingId": finding.id,
        "code": report.code,
        "severity": report.severity,
        "message": report.message[:200],
        "sourceTool": finding.source,
        "subjectId": report.path,
        "line": finding.line,
        "status": finding.status,
        "freshness": finding.freshness,
    }


def _add_instructions(budget: Budget, instructions: Sequence[Json], share: float) -> None:
    """A long one is cut short: its beginning, and where to read on, is better than nothing."""
    floor, shown = budget.room * (1 - share), budget.answer["instructions"]
    for number, whole in enumerate(instructions):
        each = {name: value for name, value in whole.items() if name != "files"}
        room = (budget.room - floor) / min(len(instructions) - number, 2)
        if size(each) > room and len(each["text"]) > _SHORTEST_CUT:
            each["truncated"] = True
            while size(each) > room and len(each["text"]) > _SHORTEST_CUT:
                each["text"] = each["text"][: len(each["text"]) * 9 // 10]
        budget.fill(shown, [each])


def _add_definitions(budget: Budget, definitions: dict[str, list[DefinedName]]) -> None:
    for file in budget.answer["files"]:
        best = definitions.get(file["subjectId"], [])[:_DEFINITIONS_SHOWN]
        if best and budget.put(file, {"symbols": []}):
            budget.fill(file["symbols"], _definitions_json(best), share=0.3)


def _definitions_json(definitions: Sequence[DefinedName]) -> Iterator[Json]:
    return ({"name": each.name, "kind": each.kind, "line": each.line} for each in definitions)


def _add_excerpts(budget: Budget, masks: Masks, definitions: dict[str, list[DefinedName]]) -> None:
    for file in budget.answer["files"]:
        path = file["subjectId"]
        # The lines of a stale definition may hold anything by now.
        if definitions.get(path) and file["freshness"] in (Freshness.FRESH, Freshness.LIVE):
            best, text = definitions[path][0], masks.text(path)
            last = min(best.end_line, best.line + _EXCERPT_LINES - 1)
            if text:
                lines = "\n".join(text.lines[best.line - 1 : last])
                budget.put(file, {"excerpt": {"line": best.line, "text": lines}})


CONTEXT_PACKET = SnapshotTool(
    "context_packet",
    "Start here: the files, open findings, conventions and instructions for a task, in a budget.",
    ContextPacket,
    masked(_packet),
)
TOOLS: list[AnyTool] = [CONTEXT_PACKET, REPO_MAP]
