"""Dockerfiles. A stage is known by its name, or else by its image less the tag."""

import json
import re
from collections.abc import Iterator

from reef_lsp.anchors.structured.entry import Entry, EntryTree, Format, Range, Token, encoded
from reef_lsp.anchors.structured.identity import label_of
from reef_lsp.syntax.lines import normalise

_LINE = re.compile(r"^[ \t]*+(\S.*)", re.MULTILINE)
_BACKTICK = re.compile(r"(?:#.*\n){0,2}#\s*escape\s*=\s*`", re.IGNORECASE)
_HEREDOC = re.compile(r"""(?<!\S)\d?<<-?["']?([A-Za-z_][\w.-]*)""")
_TAG = re.compile(r"@.*|:[^/:]*+(?=@|$)")
_NEEDLESS_QUOTES = re.compile(r"""=(["'])([\w./:-]+)\1(?!\S)""")


def _read(tree: EntryTree) -> None:
    source, stage, position = tree.source, tree.root, 0
    escape = "`" if _BACKTICK.match(source) else "\\"
    while lines := _instruction(tree, position, escape):
        start, end = lines[0][0], lines[-1][1]
        text = "".join(source[low:high].rstrip().removesuffix(escape) for low, high in lines)
        keyword = re.split(r"\W", text, maxsplit=1)[0]
        arguments = _arguments(keyword.upper(), text[len(keyword) :])
        if keyword.upper() == "FROM":
            stage = _stage(tree, start, arguments)
        entry = tree.add(stage, start, start, keyword.upper())
        has_heredocs = entry.key in ("RUN", "COPY", "ADD", "ONBUILD")
        heredocs = list(_heredocs(source, arguments, end)) if has_heredocs else []
        entry.tokens, entry.is_ordered = [Token(arguments, start, end), *heredocs], True
        position = entry.end = end = entry.tokens[-1].end
        stage.end = max(stage.end, end)


def _instruction(tree: EntryTree, position: int, escape: str) -> list[Range]:
    """The lines of the next instruction. Comments and empty lines do not end it."""
    lines: list[Range] = []
    for line in _LINE.finditer(tree.source, position):
        if line[1].startswith("#"):
            tree.comments.append(line.span(1))
            continue
        lines.append((line.start() if lines else line.start(1), line.end()))
        if not line[1].rstrip().endswith(escape):
            break
    return lines


def _heredocs(source: str, arguments: str, start: int) -> Iterator[Token]:
    """One that is never closed runs to the end of the file."""
    for word in _HEREDOC.findall(arguments):
        closing = re.compile(rf"\n\t*{re.escape(word)}$", re.MULTILINE).search(source, start)
        end = closing.end() if closing else len(source)
        yield Token(source[start:end], start, end)
        if closing is None:
            return
        start = end


def _arguments(keyword: str, text: str) -> str:
    text = normalise(encoded(text)).decode("utf-8", "surrogatepass")
    if keyword == "FROM":
        return text.replace(" as ", " AS ")
    if keyword in ("ENV", "ARG", "LABEL"):
        return _NEEDLESS_QUOTES.sub(r"=\2", text)
    try:
        return json.dumps(json.loads(text)) if text.startswith("[") else text
    except (ValueError, RecursionError):
        return text


def _stage(tree: EntryTree, start: int, arguments: str) -> Entry:
    words = [word for word in arguments.split() if not word.startswith("--")]
    image, name = "".join(words[:1]), "".join(words[2:3])
    key = f"AS {name.lower()}" if name else f"FROM {_TAG.sub('', image)}"
    stage = tree.add(tree.root, start, start, key, label_of(name.lower()) if name else "FROM")
    stage.is_record = True
    return stage


def _definitions(scope: Entry) -> Iterator[tuple[str, Entry]]:
    for entry in scope.children:
        if entry.key in ("ARG", "ENV"):
            yield from ((name, entry) for name in re.findall(r"^\w+|(?<= )\w++(?==)", entry.text))


DOCKERFILE = Format(
    _read, max_size=1_000_000, mention=re.compile(r"\$\{?(\w+)"), definitions=_definitions
)
