"""What Reef must be told about a language. Kinds are the grammar's names for its nodes."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from reef_lsp.syntax.tokens import Rewrite

Kinds = frozenset[str]


def kinds(names: str) -> Kinds:
    return frozenset(names.split())


def each(names: str, value: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), value)


class Definition(NamedTuple):
    body: Node | None  # without one, the node is a simple statement
    name: Node | None  # left out of the header
    parameters: Node | None
    path: tuple[Node, ...]  # what it adds to the qualified name


class Declared(NamedTuple):
    name: Node
    entry: Node | None = None  # what gives it its value, if that is not the whole statement
    position: int = 0  # where the value is counted, as in an enum


Declarer = Callable[[Node], Iterable[Declared]]


def named(node: Node) -> list[Declared]:
    return [Declared(name) for name in node.children_by_field_name("name")]


def by_fields(node: Node) -> Definition:
    name = node.child_by_field_name("name")
    body, parameters = node.child_by_field_name("body"), node.child_by_field_name("parameters")
    return Definition(body, name, parameters, (name,) if name else ())


@dataclass(frozen=True, eq=False)
class Language:
    grammar: Callable[[], object]

    # Structure.
    blocks: Kinds  # their children are statements
    functions: Kinds
    classes: Kinds  # and whatever else has a name and holds definitions
    compounds: Kinds  # a header, and blocks or the fields body, consequence and alternative
    clauses: Kinds = frozenset()  # compounds that are a branch of another
    openers: Mapping[str, str] = field(default_factory=dict)  # compound: its statements follow this
    wrappers: Kinds = frozenset()  # they lend their tokens to a compound or definition inside
    sequences: Kinds = frozenset()  # they only group statements within a block
    decorators: Kinds = frozenset()
    punctuation: Kinds = frozenset({"{", "}", ";"})  # means nothing between statements
    definition: Callable[[Node], Definition] = by_fields
    docstring: Callable[[Node], tuple[int, int] | None] | None = None  # a first statement's text

    # Normal form. Whatever is not named here is digested as it stands.
    comments: Kinds = frozenset({"comment"})
    comment_start: re.Pattern[bytes] = re.compile(rb"/[/*]")
    ignored: Kinds = frozenset()
    detached: Kinds = frozenset()  # text outside its statement's node, which a rewrite fetches
    optional: Mapping[str, str] = field(default_factory=dict)  # kind: tokens that add nothing to it
    verbatim: Kinds = frozenset()  # white space in them counts
    rewrites: Mapping[str, Rewrite] = field(default_factory=dict)
    literals: Kinds = frozenset()  # their entries are elements, if there are many
    imports: Kinds = frozenset()  # their entries always are

    # Names.
    bindings: Mapping[str, str] = field(default_factory=dict)  # kind: the field it binds, "" if all
    declarers: Mapping[str, Declarer] = field(default_factory=dict)  # where a field cannot say it
    # Where a function may set globals, whose names are in the last group. Without this, any
    # assignment does, to a name that the file declares and the function does not.
    global_writes: re.Pattern[bytes] | None = None
    global_markers: frozenset[bytes] = frozenset()  # without one of these tokens, a name is local
    # No function is part of an expression, and only `global_writes` reach out of a body.
    sealed_functions: bool = False
    calls: Mapping[str, str] = field(default_factory=dict)  # kind: the field that ends the callee
    strings: Kinds = frozenset()
    member: bytes = b"."  # the name after this token is not a variable

    # Code that does not parse.
    lex: Rewrite | None = None  # set where valid code, through macros, often does not
    header: re.Pattern[bytes] | None = None  # a line that needs a block, but opens no bracket
    filler: bytes = b""  # stands in for a line that was set aside, if indentation places it
    open_header: re.Pattern[bytes] | None = None  # a definition's line that lacks its ending
    # For a definition's broken header, a sound one, where indentation would else misplace its body.
    stand_in: Callable[[bytes], bytes | None] | None = None
    unfinished: Callable[[Node, bytes], list[int]] | None = None  # errors that the grammar accepts
    mend: Callable[[bytes], bytes] | None = None  # the text, as long, as the grammar can read it
    can_parse: Callable[[bytes], bool] | None = None  # guards against faults of the grammar

    def block_of(self, function: Node) -> Node | None:
        body = self.definition(function).body
        return body if body and body.type in self.blocks else None
