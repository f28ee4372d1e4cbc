"""YAML as a tree that knows its lines, within limits. Every scalar stays text: `off` is no bool."""

from collections.abc import Collection, Iterator

import yaml
from msgspec import Struct

from reef_lsp.model.errors import ReefError
from reef_lsp.settings.reading import nearest

_MAX_DEPTH = 60
# Of one file, with each alias written out.
_MAX_NODES = 50_000
_MAX_CHARACTERS = 4_000_000
_NULL = "tag:yaml.org,2002:null"


class Node(Struct, frozen=True):
    file: str
    line: int  # of its key, if it has one
    name: str  # that key, or else its list's
    value: "str | list[Node] | dict[str, Node] | None"

    def error(self, cause: str, remedy: str = "") -> ReefError:
        return ReefError(f"{self.file}:{self.line}: {cause}", remedy or "Correct the rule pack.")

    def text(self) -> str:
        if not isinstance(self.value, str):
            remedy = "Put it in quotes if it starts with `{` or `[`, or has `: ` in it."
            raise self.error(f"`{self.name}` must be text", remedy)
        return self.value

    def items(self) -> "list[Node]":
        """A single value is a list of one."""
        return self.value if isinstance(self.value, list) else [self]

    def table(self, known: Collection[str] | None = None) -> "dict[str, Node]":
        if not isinstance(self.value, dict):
            what = f"`{self.name}`" if self.name else "a rule"
            raise self.error(f"{what} must be a mapping of keys to values")
        for key, node in self.value.items():
            if known is not None and key not in known:
                raise node.error(f"unknown key `{key}`", nearest(key, known))
        return self.value


def documents(file: str, content: str) -> Iterator[Node]:
    reader = _Reader(file)
    # Not the C loader, which overflows its stack on deep nesting.
    try:
        loader = _Loader(content)
    except yaml.reader.ReaderError as error:
        line = content.count("\n", 0, error.position) + 1
        raise reader.error(line, "it has a control character, which YAML forbids") from error
    try:
        while loader.check_node():
            if (node := loader.get_node()) and node.tag != _NULL:
                yield reader.read(node, node.start_mark.line + 1, "", 0)
    except yaml.MarkedYAMLError as error:
        raise _explained(reader, error, len(content)) from error
    except RecursionError as error:
        raise reader.error(loader.line + 1, "it is nested too deeply") from error
    except (ValueError, OverflowError) as error:  # an escape that is no character
        raise reader.error(loader.line + 1, f"not valid YAML: {error}") from error


class _Loader(yaml.SafeLoader):
    def fetch_flow_collection_start(self, TokenClass: type[yaml.Token]) -> None:
        # The scanner looks at every open bracket again for each token.
        if self.flow_level > _MAX_DEPTH:
            raise RecursionError
        super().fetch_flow_collection_start(TokenClass)


class _Reader:
    def __init__(self, file: str) -> None:
        self._file = file
        self._nodes = 0
        self._characters = 0

    def error(self, line: int, cause: str, remedy: str = "") -> ReefError:
        return Node(self._file, line, "", None).error(cause, remedy)

    def read(self, node: yaml.Node, line: int, name: str, depth: int) -> Node:
        self._nodes += 1
        if depth > _MAX_DEPTH:
            raise self.error(line, "it is nested too deeply, or an alias contains itself")
        if self._nodes > _MAX_NODES or self._characters > _MAX_CHARACTERS:
            raise self.error(line, "it is too large with its aliases written out", "Use `utils`.")
        if isinstance(node, yaml.SequenceNode):
            items = [self.read(n, n.start_mark.line + 1, name, depth + 1) for n in node.value]
            return Node(self._file, line, name, items)
        if isinstance(node, yaml.MappingNode):
            return Node(self._file, line, name, self._table(node, depth))
        is_absent = node.tag == _NULL and not node.value
        return Node(self._file, line, name, None if is_absent else self._text(node))

    def _table(self, node: yaml.MappingNode, depth: int) -> dict[str, Node]:
        table: dict[str, Node] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise self.error(line, "a key must be a plain word")
            if (name := self._text(key)) in table:
                remedy = "Remove one, or put a line `---` between two rules."
                raise self.error(line, f"the key `{name}` is given twice", remedy)
            table[name] = self.read(value, line, name, depth + 1)
        return table

    def _text(self, node: yaml.Node) -> str:
        text: str = node.value
        self._characters += len(text)
        # JSON, which is YAML too, writes an emoji as two escapes.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _explained(reader: _Reader, error: yaml.MarkedYAMLError, length: int) -> ReefError:
    mark = error.problem_mark
    if error.context_mark and (mark is None or mark.index >= length):
        mark = error.context_mark  # where the thing that never ends began
    said = ", ".join(filter(None, (error.context, error.problem)))
    remedy = (
        "Correct it. A pattern with `: ` or ` #` in it, or a glob with `*` first, needs quotes."
    )
    return reader.error(mark.line + 1 if mark else 1, f"not valid YAML: {said}", remedy)
