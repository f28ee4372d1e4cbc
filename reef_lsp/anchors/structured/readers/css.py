"""CSS, SCSS and Less. A rule is known by its selector, and a declaration by its property."""

import re
from collections.abc import Iterator

from reef_lsp.anchors.structured.entry import Entry, EntryTree, Format, Token, Unreadable
from reef_lsp.anchors.structured.identity import label_of

_STRING = r""""(?:[^"\\\n]++|\\[\s\S])*+"?|'(?:[^'\\\n]++|\\[\s\S])*+'?"""
_URL = r"""(?i:url)\((?!\s*+["'$@])[^)\n]*+\)?"""
_OTHER = rf"""{_STRING}|{_URL}|[#@]\{{[^{{}}\n]*+\}}|\\.|[\w-]++|(?P<mark>[{{}};()])|\S"""
_BLOCK_COMMENT = r"/\*[\s\S]*?(?:\*/|\Z)"
_PLAIN = re.compile(rf"(?P<comment>{_BLOCK_COMMENT})|{_OTHER}")
_WITH_LINE_COMMENTS = re.compile(rf"(?P<comment>{_BLOCK_COMMENT}|//.*)|{_OTHER}")

_LITERAL = re.compile(f"({_STRING}|{_URL})")
_NUMBER = re.compile(r"(?<![\w#.])(\d*+)\.(\d++)")
_CASELESS = re.compile(r"#[\dA-Fa-f]{3,8}\b|![A-Za-z]+")
_IN_SELECTOR = re.compile(r" ?([,>+~=]) ?|([(\[]) | ([)\]])")
_IN_VALUE = re.compile(r" ?([,:;/*!=<>]) ?|([(\[]) | ([)\]])")
_BARE = re.compile(r"""(?<==)["']([\w-]+)["']|(?<=url\()\s*+["']([^"'\s()]++)["']\s*+""")
_DECLARATION = re.compile(r"([^:(\s]++)\s*+:")


def read_rules(tree: EntryTree, parent: Entry, start: int, end: int, *, is_scss: bool) -> None:
    around, brackets = parent, 0
    pending: list[re.Match[str]] = []
    for piece in (_WITH_LINE_COMMENTS if is_scss else _PLAIN).finditer(tree.source, start, end):
        mark = piece["mark"]
        if piece["comment"]:
            tree.comments.append(piece.span())
        elif not mark or mark in "()" or brackets > 0:
            brackets += (mark == "(") - (mark == ")")
            pending.append(piece)
        elif mark == "{":
            around, pending, brackets = _rule(tree, around, pending or [piece]), [], 0
        else:
            _declaration(tree, around, pending)
            pending, brackets = [], 0
            if mark == "}" and around is parent:
                raise Unreadable(piece.start())
            if mark == "}":
                around.end, around = piece.end(), around.parent or parent
    if around is not parent or brackets:
        raise Unreadable(pending[0].start() if brackets else end)
    _declaration(tree, around, pending)


def _rule(tree: EntryTree, parent: Entry, pieces: list[re.Match[str]]) -> Entry:
    text = _joined(pieces)
    key = normal_value(text) if text.startswith("@") else _normal(text, _IN_SELECTOR)
    label = label_of(key).removeprefix(".")
    rule = tree.add(parent, pieces[0].start(), pieces[-1].end(), key, label)
    rule.shape, rule.is_record = "{", True
    return rule


def _declaration(tree: EntryTree, parent: Entry, pieces: list[re.Match[str]]) -> None:
    if not pieces:
        return
    text, start, end = _joined(pieces), pieces[0].start(), pieces[-1].end()
    named = _DECLARATION.match(text)
    key, value = (named[1], text[named.end() :]) if named else ("", text)
    entry = tree.add(parent, start, start, key if key.startswith(("--", "$", "@")) else key.lower())
    entry.tokens, entry.end = (Token(normal_value(value), start, end),), end


def _joined(pieces: list[re.Match[str]]) -> str:
    """With one space where there was white space or a comment."""
    gaps = (" " * (a.end() < b.start()) for a, b in zip([pieces[0], *pieces], pieces, strict=False))
    return "".join(gap + piece[0] for gap, piece in zip(gaps, pieces, strict=True))


def normal_value(text: str) -> str:
    return _normal(text, _IN_VALUE)


def _normal(text: str, spacing: re.Pattern[str]) -> str:
    parts = _LITERAL.split(_BARE.sub(r"\1\2", text.strip()))
    for index, part in enumerate(parts):
        if index % 2:
            parts[index] = f'"{part[1:-1]}"' if part[0] == part[-1] == "'" else part
            continue
        code = spacing.sub(r"\1\2\3", re.sub(r"\s+", " ", part))
        if spacing is _IN_VALUE:
            code = _NUMBER.sub(_number, _CASELESS.sub(lambda match: match[0].lower(), code))
            code = code.replace(",)", ")")
        parts[index] = code
    return "".join(parts)


def _number(match: re.Match[str]) -> str:
    return f"{match[1] or 0}.{match[2].rstrip('0')}".removesuffix(".")


def _definitions(scope: Entry) -> Iterator[tuple[str, Entry]]:
    if scope.parent is None:
        yield from ((one.key, one) for one in scope.walk() if one.key.startswith(("--", "$", "@")))


def _format(*, is_scss: bool) -> Format:
    return Format(
        lambda tree: read_rules(tree, tree.root, 0, len(tree.source), is_scss=is_scss),
        max_size=2_000_000,
        mention=re.compile(r"(?:--|[$@])[\w-]+"),
        definitions=_definitions,
    )


CSS, SCSS = _format(is_scss=False), _format(is_scss=True)
