"""An answer as short text for a model to read. The structured content has every field.

What says how far to trust the answer comes first, and is never crowded out by a long list.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from reef_lsp.engine import Json
from reef_lsp.mcp.lines import fields_text, is_said, one_line, row_text, value_text

LONGEST = 19_000
_DEFAULT_LIMIT = 100
_LONGEST_FIELD = 1500
_FOOTER = 120
_UNPARSED = ("syntax error", "not read:", "read in part")
_UNPAGED = ("finding_ack", "finding_ack_batch")
_PAGING = ("total", "nextCursor")
# The list that `cursor` moves through, by the first of these names that an answer has.
_PAGED = (
    *("results", "loops", "facts", "references", "findings", "matches", "candidates", "items"),
    *("files", "acks", "conventions", "instructions", "sources"),
)


def as_text(tool: str, arguments: Mapping[str, Any], answer: Json, room: int = LONGEST) -> str:
    """Whoever asks for more than a default page gets all of it."""
    sizes = (int(arguments.get(name) or 0) for name in ("budgetTokens", "tokenBudget"))
    if room == LONGEST and (arguments.get("limit") or 0) > _DEFAULT_LIMIT:
        room = 10**9
    elif room == LONGEST:
        room = max(room, *(tokens * 4 for tokens in sizes))
    if len(answer.get("definitions", ())) == 1:
        answer = answer | {"references": [r | {"definition": None} for r in answer["references"]]}
    if tool == "tool_batch":
        return _batch(arguments, answer, room)
    if tool == "find_references":
        return _references(arguments, answer, room)
    return _sections(arguments, answer, room, can_page=tool not in _UNPAGED)


def _sections(arguments: Mapping[str, Any], answer: Json, room: int, *, can_page: bool) -> str:
    paged = next((name for name in _PAGED if name in answer), "") if "total" in answer else ""
    lists = {
        name: rows
        for name, rows in answer.items()
        if isinstance(rows, list | tuple) and name != "runs"  # which are among the `sources`
        if rows or name == paged or f"{name}Total" in answer
    }
    head = "".join(_head(answer, {*lists, "runs"}, room))
    room -= len(head)
    texts = {name: list(_rows(rows)) for name, rows in lists.items()}
    sections = {}
    # The shortest first, so that what it leaves of its share goes to the others.
    for done, name in enumerate(sorted(texts, key=lambda name: sum(map(len, texts[name])))):
        shown = _fitting(texts[name], room // (len(texts) - done) - _FOOTER)
        total = answer["total"] if name == paged else answer.get(f"{name}Total", len(texts[name]))
        more = ""
        if not can_page and len(shown) < total:
            more = f"{total - len(shown)} more: finding_acks_report lists all.\n"
        elif name == paged:
            more = _next_page(arguments, answer, len(shown), len(texts[name]))
        elif len(shown) < total:
            more = f"{total - len(shown)} more: raise `limit` above {_DEFAULT_LIMIT}.\n"
        sections[name] = f"{name} ({total}):\n{''.join(shown)}{more}"
        room -= len(sections[name])
    return head + "".join(sections[name] for name in sorted(lists, key=lambda name: name == paged))


def _head(answer: Json, lists: set[str], room: int) -> Iterator[str]:
    for name, value in answer.items():
        if name in lists or name in _PAGING or name.endswith("Total") or not is_said(name, value):
            continue
        if name == "text":
            yield value if len(value) <= room else f"{value[: room - _FOOTER]}… (cut: ask alone)\n"
            yield _next_page({}, answer, 0, 0)
        elif name == "index":
            yield _index(value) or f"index: {fields_text(value)}\n"
        elif text := fields_text(value) if isinstance(value, dict) else value_text(value, 1000):
            yield f"{name}: {one_line(text, min(_LONGEST_FIELD, room // 4))}\n"


def _index(index: Json) -> str:
    if not index.get("warning"):
        return ""
    skipped = [one_line(each["subjectId"]) for each in index.get("skippedFiles", ())[:3]]
    named = f" Skipped: {', '.join(skipped)}." if skipped else ""
    return f"index: {index['state']}. {index['warning']}{named}\n"


def _rows(rows: Sequence[Any]) -> Iterator[str]:
    """Rows of one file stand under its name, which goes with the first of them."""
    last = None
    for row in rows:
        path = row.get("subjectId") if isinstance(row, dict) else None
        heading = f"{one_line(path)}\n" if path and path != last else ""
        text, last = row_text(row), path
        yield heading + (f"{' ' if path else '- '}{text}\n" if text else "")


def _fitting(rows: list[str], room: int) -> list[str]:
    """At least the beginning of the first, so that a cursor always moves on."""
    for count, row in enumerate(rows):
        if len(row) > room:
            cut = f"{row[: max(room - _FOOTER, 80)]}… (cut: a `limit` above 100 gives it whole)\n"
            return rows[:count] or [cut]
        room -= len(row)
    return rows


def _next_page(arguments: Mapping[str, Any], answer: Json, shown: int, offered: int) -> str:
    end = int(arguments.get("cursor") or 0) + shown
    cursor = str(end) if shown < offered else answer.get("nextCursor")
    return f'For more, call again with "cursor": "{cursor}".\n' if cursor else ""


def _references(arguments: Mapping[str, Any], answer: Json, room: int) -> str:
    """It has to be shorter than grep's output, which for an unused name is one line."""
    definitions, index = answer["definitions"], answer["index"]
    places = [f"{one_line(each['subjectId'])}:{each['line']}" for each in definitions[:10]]
    head = f"{answer['total']} refs{' to ' if places else ''}{', '.join(places)}\n"
    head += f"{answer['note']}\n" if answer["note"] else ""
    # What the index lacks was read on the spot, and what does not parse was searched as text.
    reasons = [each["reason"] for each in index["skippedFiles"]]
    head += "" if all(why.startswith(_UNPARSED) for why in reasons) else _index(index)
    rows = answer["references"]
    shown = _fitting(list(_rows(rows)), room - len(head) - _FOOTER)
    return (head + "".join(shown) + _next_page(arguments, answer, len(shown), len(rows))).rstrip()


def _batch(arguments: Mapping[str, Any], answer: Json, room: int) -> str:
    """Each op gets enough to be of use, and those that find no room go to the next page."""
    results, parts = answer["results"], list[str]()
    ops = arguments["ops"][int(arguments.get("cursor") or 0) :]
    room -= _FOOTER
    for op, result in zip(ops, results, strict=False):
        share = min(max(room // (len(results) - len(parts)), 4600), room) - 1
        said = f"error: {one_line(result['error'], 1000)}" if not result["ok"] else ""
        said = said or as_text(result["tool"], op.get("args") or {}, result["result"], share - 320)
        part = f"## {one_line(result['label'])}\n{said.rstrip()}\n"
        if parts and len(part) > room:
            break
        parts.append(part)
        room -= len(part)
    more = _next_page(arguments, answer, len(parts), len(results))
    return "".join(parts) + (f"## Further ops\n{more}" if more else "")
