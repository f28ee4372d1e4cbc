"""A syntax tree as plain objects, without comments, for code that walks it up and down."""

from collections.abc import Container, Iterator

from reef_lsp.syntax.grammar import Grammar

_MEMORY = 300_000_000


class Element:
    __slots__ = ("_source", "children", "end", "field", "kind", "parent", "start", "tokens")

    def __init__(
        self, kind: str, field: str, source: bytes, span: tuple[int, int], parent: "Element | None"
    ) -> None:
        self.kind, self.field, self.parent = kind, field, parent
        self._source = source
        self.start, self.end = span  # in bytes
        self.children: list[Element] = []  # the named ones
        self.tokens: tuple[str, ...] = ()  # its own keywords and operators

    @property
    def text(self) -> str:
        return self._source[self.start : self.end].decode(errors="replace")

    @property
    def line(self) -> int:
        return self._source.count(b"\n", 0, self.start) + 1

    def child(self, *fields: str) -> "Element | None":
        return next((each for each in self.children if each.field in fields), None)

    def text_of(self, *fields: str) -> str:
        return found.text if (found := self.child(*fields)) else ""

    def holds(self, other: "Element") -> bool:
        return self.start <= other.start and other.end <= self.end

    def above(self) -> Iterator["Element"]:
        element = self.parent
        while element:
            yield element
            element = element.parent

    def walk(self, without: Container[str] = ()) -> Iterator["Element"]:
        """Itself and all below it, in the order of the text, less the kinds in `without`."""
        pending = [self]
        while pending:
            element = pending.pop()
            yield element
            pending += (each for each in reversed(element.children) if each.kind not in without)


def parse(grammar: Grammar, source: bytes) -> Element:
    """Raises OverLimit."""
    tree = grammar.parse(source, _MEMORY).root_node
    root = Element(tree.type, "", source, (0, len(source)), None)
    pending = [(tree, root)]
    while pending:
        node, element = pending.pop()
        for index, child in enumerate(node.children):
            if not child.is_named:
                element.tokens += (child.type,) if child.type != "," else ()
            elif child.type not in grammar.language.comments:
                field = node.field_name_for_child(index) or ""
                element.children.append(
                    Element(child.type, field, source, child.byte_range, element)
                )
                pending.append((child, element.children[-1]))
    return root
