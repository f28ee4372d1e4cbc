"""Between LSP's ranges, as plain JSON, and Reef's spans."""

from reef_lsp.files.text import Text, Unit, width
from reef_lsp.model.report import Span
from reef_lsp.wrap.frames import Json


def ends_of(where: Json) -> list[tuple[int, int]]:
    return [(where[end]["line"], where[end]["character"]) for end in ("start", "end")]


def span_of(where: Json, text: Text, unit: Unit) -> Span:
    start, end = ((n + 1, text.column(n + 1, offset, unit)) for n, offset in ends_of(where))
    return Span(*start, *end)


def range_of(span: Span, text: Text, unit: Unit) -> Json:
    def position(line: int, column: int) -> Json:
        bom = width("\ufeff", unit) if text.has_bom and line == 1 else 0
        return {"line": line - 1, "character": bom + text.offset(line, column, unit)}

    return {
        "start": position(span.line, span.column),
        "end": position(span.end_line, span.end_column),
    }
