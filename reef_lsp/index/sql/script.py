"""Blank what a database would not be sent on the way up. Every character keeps its place."""

import re

# dbmate, goose, sql-migrate, node-pg-migrate, Play and MyBatis
_DIRECTION = re.compile(
    r"^[ \t]*(?:#[ \t]*)?--+[ \t]*(?:(?:migrate:[ \t]*|\+goose[ \t]+|\+migrate[ \t]+)(up|down)\b.*"
    r"|(up|down)[ \t]+migration[ \t]*|!(up|down)s[ \t]*|//[ \t]*@(undo)[ \t]*)$",
    re.IGNORECASE | re.MULTILINE,
)
_COPIED_ROWS = re.compile(
    r"^(copy\b[^;\n]*\bfrom stdin\b[^;\n]*;)((?s:.*?))(?:^\\\.$|\Z)", re.IGNORECASE | re.MULTILINE
)
_CLIENT_COMMAND = re.compile(r"^[\\.][a-z]+(?:[ \t][^'\n;]*)?$|^\\[a-z]+[ \t].*$", re.MULTILINE)
_DELIMITER = re.compile(r"^[ \t]*delimiter[ \t]+([^\w\s']+)[ \t]*$", re.IGNORECASE | re.MULTILINE)


def applied_part(script: str) -> str:
    script = _without_downs(script)
    script = _COPIED_ROWS.sub(lambda rows: rows[1] + _blank(rows[0][len(rows[1]) :]), script)
    script = _CLIENT_COMMAND.sub(lambda line: _blank(line[0]), script)
    return _with_semicolons(script)


def _without_downs(script: str) -> str:
    parts, start, up = [], 0, True
    for marker in _DIRECTION.finditer(script):
        section = script[start : marker.start()]
        parts += [section if up else _blank(section), ";".ljust(len(marker[0]))]
        start, up = marker.end(), marker[marker.lastindex or 0].lower() == "up"
    return "".join([*parts, script[start:] if up else _blank(script[start:])])


def _with_semicolons(script: str) -> str:
    """MySQL's client lets a script choose another end for its statements."""
    parts, start, end = [], 0, ";"
    for change in _DELIMITER.finditer(script):
        parts += [script[start : change.start()].replace(end, ";".ljust(len(end)))]
        parts += [_blank(change[0])]
        start, end = change.end(), change[1]
    return "".join([*parts, script[start:].replace(end, ";".ljust(len(end)))])


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))
