"""Turns IPython's magics and shell escapes into Python, so that they parse and still count."""

import json
import re

_CELL_MAGIC = re.compile(r"\s*+%%(\w+)")
_RUN_PYTHON = ("time", "timeit", "capture", "prun", "debug", "python", "python3")
_TIMED = re.compile(r"([ \t]*+)%(?:time|timeit|prun) ++(?=[\w(\[])")
_MAGIC = re.compile(
    r"([ \t]*+(?:\w[\w., ]*+= *+)?)([!?].*|%%?[A-Za-z].*|[\w.]++\?\??$|(?:pip|conda) install .*)"
)
_LEXEME = re.compile(r"""\\.|\"\"\"|'''|["'#()\[\]{}]""")


def as_python(lines: list[str]) -> list[str]:
    """One line for each of a cell's, with its line end."""
    source = "".join(lines)
    if (magic := _CELL_MAGIC.match(source)) and magic[1] not in _RUN_PYTHON:
        # Not Python, so it is one statement. Each line keeps a token of its own.
        strings = [json.dumps(line) + ",\n" for line in lines]
        strings[0] = "get_ipython(" + strings[0]
        strings[-1] = strings[-1][:-1] + ")\n"
        return strings
    found, depth, quote, is_continued = [], 0, "", False
    for line in lines:
        code = _TIMED.sub(r"\1", line, count=1) if _TIMED.match(line) and not quote else line
        magic = None if depth or quote else _MAGIC.match(code)
        if is_continued or magic:
            head, command = magic.groups() if magic and not is_continued else ("", line)
            opening = "" if is_continued else "get_ipython("
            is_continued = line.endswith("\\\n")
            code = f"{head}{opening}{json.dumps(command.strip())}{',' if is_continued else ')'}\n"
        else:
            depth, quote = _after(code, depth, quote)
        found.append(code)
    if is_continued:
        found[-1] += ")\n"
    return found


def _after(line: str, depth: int, quote: str) -> tuple[int, str]:
    """The open brackets and the open string at the end of a line."""
    for lexeme in _LEXEME.findall(line):
        if quote:
            quote = "" if lexeme.startswith(quote) else quote
        elif lexeme == "#":
            break
        elif lexeme[0] in "\"'":
            quote = lexeme
        else:
            depth = max(depth + (lexeme in "([{") - (lexeme in ")]}"), 0)
    return depth, quote if len(quote) == 3 else ""
