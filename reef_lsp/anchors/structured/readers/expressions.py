"""The bits of JavaScript in a template: where one ends, and its normal form."""

import re

from reef_lsp.anchors.structured.entry import Token, Unreadable

CODE = "{"  # starts the text of a token that is code

_STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`(?:[^`\\]++|\\[\s\S])*+`?"""
_TOKEN = re.compile(rf"{_STRING}|[\w$]++|\+\+|--|\S")
# A quote that is not closed on its line is rather part of a comment or a regular expression.
_BRACE = re.compile(r"""[{}]|"[^"\n]{0,999}+"|'[^'\n]{0,999}+'|\\.""")
_QUOTED_KEY = re.compile(r'(?<=[{,] )"([A-Za-z_$][\w$]*+)"(?= :)')
_LONE_PARAMETER = re.compile(r"(?<![\w$)\]] )\( ([\w$]++) \)(?= = >)")


def code_token(source: str, start: int, end: int) -> Token:
    return Token(CODE + normal_code(source[start:end]), start, end)


def normal_code(code: str) -> str:
    """Without what formatters change: spaces, quotes, and a last comma or semicolon."""
    found: list[str] = []
    for token in _TOKEN.findall(code):
        if token in (")", "]", "}") and found[-1:] in ([","], [";"]):
            found.pop()
        found.append(f'"{token[1:-1]}"' if token[0] == token[-1] == "'" else token)
    normal = _QUOTED_KEY.sub(r"\1", " ".join(found).removesuffix(" ;"))
    return _LONE_PARAMETER.sub(r"\1", normal)


def closing_brace(source: str, start: int) -> int:
    """The offset of the brace that closes the one at `start`."""
    depth = 0
    for match in _BRACE.finditer(source, start):
        depth += (match[0] == "{") - (match[0] == "}")
        if not depth:
            return match.start()
    raise Unreadable(start)
