"""Who uses a symbol, and what it reaches."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from reef_lsp.engine import Json, Snapshot
from reef_lsp.files.paths import is_within
from reef_lsp.index import rows
from reef_lsp.index.json import index_json
from reef_lsp.index.references.finding import Finder, SymbolDefinition, SymbolReference, qualified
from reef_lsp.index.references.reach import MAX_FUNCTIONS, Reach, Trail
from reef_lsp.index.snapshot import LiveReading
from reef_lsp.model.errors import ReefError
from reef_lsp.tools.index_reading import index_snapshot, question
from reef_lsp.tools.masked import masked
from reef_lsp.tools.tool import Reading, SnapshotTool, workspace_path


class FindReferences(Reading, frozen=True, kw_only=True):
    symbol: Annotated[str, Meta(max_length=500)]
    file_path: str | None = None


def definitions_of(finder: Finder, symbol: str, path: str | None) -> list[SymbolDefinition]:
    """Naming a file that does not have it is an error: an empty list would read as "unused"."""
    symbol = _plain(symbol)
    if path is None:
        return finder.definitions(symbol)
    paths = [each for each in finder.indexed.present if is_within(each, [path])]
    if paths and (found := finder.definitions(symbol, paths)):
        return found
    others = list(dict.fromkeys(each.path for each in finder.definitions(symbol)))
    remedy = f"It is defined in {', '.join(others[:5])}." if others else "Leave out `filePath`."
    cause = f"{path} does not define `{symbol}`" if paths else f"there is no code at {path}"
    raise ReefError(cause, remedy)


def symbol_json(finder: Finder, definitions: Sequence[SymbolDefinition], limit: int) -> Json:
    """What `reef_inspect` adds for a symbol."""
    references = _references(finder, definitions[0].name, definitions)
    reach, wires = Reach(finder, definitions), finder.indexed.wires
    routes = [
        {"subjectId": path} | rows.route_value(served.route) | _trail_json(trail)
        for (path, route), trail in reach.routes().items()
        for served in wires.served(path, route)
    ]
    tables = [
        {"subjectId": path} | rows.use_value(use) | _trail_json(trail)
        for (path, use), trail in reach.tables().items()
    ]
    notes = [_note(definitions[0].name, definitions)]
    if reach.is_cut_short:
        notes.append(f"Only the nearest {MAX_FUNCTIONS} functions were followed.")
    answer: Json = {"note": " ".join(filter(None, notes)) or None}
    for name, found in (
        ("definitions", list(map(_definition_json, definitions))),
        ("routes", routes),
        ("tables", tables),
        ("references", list(map(_reference_json, references))),
    ):
        answer |= {name: found[:limit], f"{name}Total": len(found)}
    return answer


def _find(snapshot: Snapshot, asked: FindReferences) -> Json:
    path = workspace_path(snapshot, asked.file_path) if asked.file_path else None
    with index_snapshot(snapshot, asked, live=LiveReading.ALL_DIRTY) as indexed:
        finder = Finder(indexed)
        definitions = definitions_of(finder, asked.symbol, path)
        references = _references(finder, _plain(asked.symbol), definitions)
        return {
            "note": _note(_plain(asked.symbol), definitions),
            "definitions": list(map(_definition_json, definitions[: asked.limit])),
            **asked.page("references", references, _reference_json),
            "index": index_json(indexed),
        }


def _plain(symbol: str) -> str:
    return question(symbol.strip().removesuffix("()").replace("::", ".").strip("."), "symbol")


def _references(
    finder: Finder, symbol: str, definitions: Sequence[SymbolDefinition]
) -> list[SymbolReference]:
    name = definitions[0].name if definitions else symbol
    return finder.references(name.rpartition(".")[2], definitions)


def _note(symbol: str, definitions: Sequence[SymbolDefinition]) -> str | None:
    if not definitions:
        return f"Nothing here defines `{symbol}`, so it is matched by name alone."
    if len(definitions) > 1:
        return f"{len(definitions)} definitions: choose with `filePath` or `Class.name`."
    if definitions[0].entity is None:
        return "Only Python, JavaScript and TypeScript are followed: this is matched by name alone."
    return None


def _definition_json(definition: SymbolDefinition) -> Json:
    return {
        "subjectId": definition.path,
        "name": definition.name,
        "kind": definition.kind,
        "line": definition.line,
        "column": definition.column,
        "endLine": definition.end_line,
    }


def _reference_json(reference: SymbolReference) -> Json:
    definition = reference.definition
    return {
        "subjectId": reference.path,
        "line": reference.line,
        "column": reference.column,
        "kind": reference.usage,
        "function": reference.function and qualified(reference.function),
        "uncertain": reference.uncertain,
        "definition": definition and f"{definition.path}:{definition.line}",
    }


def _trail_json(trail: Trail) -> Json:
    return {"through": trail.through, "uncertain": trail.uncertain}


FIND_REFERENCES = SnapshotTool(
    "find_references",
    "Who calls, imports, reads or writes a symbol (`parse`, `Session.close`), and in which "
    "function. Follows imports and aliases. `filePath` is where it is defined.",
    FindReferences,
    masked(_find),
)
