"""One row of an answer as a line of text."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from reef_lsp.engine import Json

_LONGEST_VALUE = 300
_PLAIN = re.compile(r"[^\s\"=,\[\]{}]+")
# Only programs need these, and they are in the structured content.
_BOOKKEEPING = frozenset(
    "subjectKind column endColumn fileHash indexedHash indexedAt createdAt lastSeenAt "  # noqa: SIM905
    "lastRunAt origin identity url factId score".split()
)
_USUAL = {
    "freshness": ("fresh_indexed", "live"),
    "status": ("open",),
    "sourceTool": ("tree-sitter",),
}
_TELLING = ("enabled", "exists", "nullable", "rowSecurity", "ok", "accepted")  # even if false
_PASSAGES = ("text", "excerpt")  # which are quoted whole, below the line


def is_said(name: str, value: object) -> bool:
    is_empty = value in (None, "", [], (), {}) or (value is False and name not in _TELLING)
    return not (is_empty or name in _BOOKKEEPING or value in _USUAL.get(name, ()))


def value_text(value: Any, longest: int = _LONGEST_VALUE) -> str:
    if isinstance(value, dict):
        return f"{{{fields_text(value)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(value_text, value))}]"
    text = one_line(str(value), longest)
    return text if _PLAIN.fullmatch(text) else f'"{text}"'


def one_line(text: str, longest: int = _LONGEST_VALUE) -> str:
    """A file's name or a message must not pass for further rows."""
    text = "\\n".join(text.splitlines())
    return text if len(text) <= longest else f"{text[:longest]}…"


def fields_text(row: Json, less: Collection[str] = ()) -> str:
    return " ".join(
        name if value is True else f"{name}={value_text(value)}"
        for name, value in row.items()
        if name not in less and is_said(name, value)
    )


def row_text(row: Any) -> str:
    """Without its `subjectId`, which heads the rows that share it."""
    if not isinstance(row, dict):
        return one_line(row, 1000) if isinstance(row, str) else value_text(row)
    inner = row.get("value")
    if isinstance(inner, dict):  # a fact, whose value has a `kind` of its own
        row = {"fact": row.get("kind")} | {k: v for k, v in row.items() if k != "kind"} | inner
    words = [str(row["line"])] if row.get("line") else []
    less = {"subjectId", "line", "value", "fact", *_PASSAGES}
    words += [row["fact"]] if row.get("fact") else []
    if "findingId" in row and "message" in row:
        words += _finding(row)
        less |= {"findingId", "severity", "code", "message", "sourceTool", "fixes", "snippet"}
        less |= {"endLine", "related", "tags", "symbol", "name", "kind", "category"}
    elif "definition" in row:
        words += [row["kind"], *(("in", row["function"]) if row["function"] else ())]
        words += ["(uncertain)"] * row["uncertain"]
        return " ".join([*words, *(["->", row["definition"]] if row["definition"] else ())])
    line = " ".join(filter(None, [*words, fields_text(row, less)]))
    passage = row.get("excerpt") or row
    if not (text := passage.get("text")):
        return line
    if passage is row and len(text.splitlines()) == 1:
        return f"{line}: {text.strip()}"
    start = f" from line {passage['line']}" if passage is not row else ""
    return "\n  | ".join([f"{line}{start}:", *text.splitlines()])


def _finding(row: Json) -> Iterator[str]:
    yield from filter(None, (row.get("severity"), f"{row['sourceTool']}:{one_line(row['code'])}"))
    yield one_line(row["message"])
    yield from ["(has a fix)"] * bool(row.get("fixes"))
    yield row["findingId"]
