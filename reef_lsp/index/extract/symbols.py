"""Gathers definitions in any order, and works out what each is defined in."""

from operator import itemgetter

from tree_sitter import Node

from reef_lsp.index.extract.source import MAX_DEPTH, Source
from reef_lsp.index.file_facts import Symbol

_MAX_SIGNATURE = 200
_MAX_NAME = 200
_HAS_METHODS = frozenset(("class", "interface", "struct", "enum", "trait", "impl"))


def variable_kind(name: str) -> str:
    return "constant" if name.isupper() else "variable"


class Symbols:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._found: list[tuple[int, Node, Node | None, str, str, int, str]] = []

    def add(
        self, node: Node, name: Node | None, kind: str, body: Node | None = None, owner: str = ""
    ) -> None:
        """The signature ends at `body`, which for a variable is its value: that may be a secret.

        `owner` is a container that the definition names itself, as a Go method does.
        """
        if name is None or not 0 < name.end_byte - name.start_byte <= _MAX_NAME:
            return
        start, data = node.start_byte, self._source.data
        end = body.start_byte if body else node.end_byte
        end = min(end, start + 3 * _MAX_SIGNATURE)
        if body is None and (line_end := data.find(b"\n", name.end_byte, end)) >= 0:
            end = line_end
        self._found.append((start, node, name, self._source.text(name), kind, end, owner))

    def add_scope(self, node: Node, name: str, kind: str) -> None:
        """A container that is no symbol itself, as Rust's `impl` is not."""
        self._found.append((node.start_byte, node, None, name[:_MAX_NAME], kind, 0, ""))

    def finish(self) -> tuple[Symbol, ...]:
        source, symbols = self._source, []
        around: list[tuple[int, int, str, str]] = []  # start, end, qualified name, kind
        for start, node, name, text, kind, end, owner in sorted(self._found, key=itemgetter(0)):
            # Two names of one declaration start together, and neither holds the other.
            while around and (around[-1][1] <= start or around[-1][0] == start):
                around.pop()
            if len(around) >= MAX_DEPTH:
                source.is_cut_short = True
                continue
            container, outer = around[-1][2:] if around else ("", "")
            if owner:
                container = f"{container}.{owner}" if container else owner
            around.append(
                (start, node.end_byte, f"{container}.{text}" if container else text, kind)
            )
            if name is None:
                continue
            is_method = kind == "function" and (owner or outer in _HAS_METHODS)
            symbols.append(
                Symbol(
                    text,
                    "method" if is_method else kind,
                    source.span(name),
                    source.line_at(node.end_byte - 1),
                    container,
                    _on_one_line(source.between(start, end)),
                )
            )
        return tuple(symbols)


def _on_one_line(header: str) -> str:
    if "\n" in header.rstrip():
        header = " ".join(header.split()).replace("( ", "(").replace(", )", ")").replace(" )", ")")
    return header.rstrip(" \t\n:;={")[:_MAX_SIGNATURE]
