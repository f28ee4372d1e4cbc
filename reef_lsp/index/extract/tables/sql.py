"""Reads the tables and filters of a SQL statement, in any dialect and with holes in it.

A full parser would refuse the holes and placeholders, and cost more than the rest of the file.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from reef_lsp.syntax.language import kinds

HOLE = "\x00"  # stands for what the program puts into the text

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|\Z)|'(?:[^']|'')*+'?|%\(\w+\)s|%s|::|[:@$?]\w*|[<>!=]+"""
    r"""|(?:[\w\x00]+|"[^"]+"|`[^`]+`|(?<![\w)])\[\w+\]|\.)++|\S""",
    re.DOTALL,
)
_NAME = re.compile(r"""(?:[^\W\d]|["`[\x00])""")
_CLAUSES = kinds(
    """select from where join on using having group order limit offset set values returning into
    update delete insert union intersect except window for fetch with conflict"""
)
KEYWORDS = _CLAUSES | kinds(
    """as and or not in is null like ilike between exists case when then else end true false by
    left right inner outer full cross natural lateral only distinct all any asc desc interval
    current_date current_timestamp default do nothing ignore replace escape collate array
    recursive"""
)
_FILTERS = ("where", "on", "using", "having")
_BEFORE_VALUE = kinds("= <> != < > <= >= == like ilike limit offset between in")
_VERBS = ("select", "insert", "update", "delete")


class Use(NamedTuple):
    table: str
    operation: str
    columns: tuple[str, ...]
    partial: bool


@dataclass(eq=False)
class _Table:
    name: str
    operation: str
    alias: str = ""
    columns: list[str] = field(default_factory=list)


@dataclass
class _Scope:
    """One query, or one pair of parentheses in it, which then shares the query's tables."""

    tables: list[_Table] = field(default_factory=list)
    verb: str = ""
    clause: str = ""
    is_query: bool = True
    is_values: bool = False


def tokens_of(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if not token.startswith(("--", "/*"))]


def is_name(token: str) -> bool:
    return _NAME.match(token) is not None and token.lower() not in KEYWORDS


def uses_in(tokens: list[str]) -> list[Use]:
    reader = _Reader(tokens)
    tables = [t for t in reader.tables if HOLE not in t.name and t.name not in reader.temporary]
    return list(
        dict.fromkeys(
            Use(table.name, table.operation, tuple(dict.fromkeys(table.columns)), reader.is_partial)
            for table in tables
        )
    )


def _unquoted(name: str) -> str:
    """Only quotes keep a name's case."""
    pieces = [p.strip('"`[]') if p[:1] in '"`[' else p.lower() for p in name.split(".")]
    return ".".join(pieces).removeprefix("public.")


class _Reader:
    def __init__(self, tokens: list[str]) -> None:
        self.tables: list[_Table] = []
        self.temporary: set[str] = set()  # what WITH names
        self._tokens = ["", *tokens, "", "", ""]
        self._words = [token.lower() for token in self._tokens]
        self._scopes = [_Scope()]
        self.is_partial = self._words[len(tokens)] in ("where", "and", "or", "on", "set", "(", ",")
        for index in range(1, len(tokens) + 1):
            self._read(index)

    def _read(self, index: int) -> None:
        word, scope = self._words[index], self._scopes[-1]
        if word == "(":
            before = self._words[index - 1]
            is_values = scope.is_values or before == "in" or scope.clause == "values"
            is_list = scope.clause == "into" and is_name(before)
            clause = "columns" if is_list else scope.clause
            self._scopes.append(_Scope(scope.tables, scope.verb, clause, False, is_values))
        elif word == ")":
            del self._scopes[max(len(self._scopes) - 1, 1) :]
        elif word == ";":
            self._scopes = [_Scope()]
        elif word in _CLAUSES:
            self._clause(word, index, scope)
        elif is_name(word):
            self._name(index, scope)
        elif HOLE in word and word[0] != "'":  # `x = 1` and then more
            self.is_partial = True

    def _clause(self, word: str, index: int, scope: _Scope) -> None:
        before = self._words[index - 1]
        if word == "set" and scope.clause == "conflict":
            return
        if word == "update" and before in ("for", "do", "key"):
            scope.clause = "conflict"
        elif word in _VERBS:
            self._scopes[-1] = _Scope([], word, word)
        elif word == "from" and (
            not scope.is_query or (before == "distinct" and scope.clause != "select")
        ):
            return  # EXTRACT(year FROM …), IS DISTINCT FROM
        elif word == "using" and self._words[index + 1] != "(":
            scope.clause = "join"
        elif word != "on" or before != "distinct":
            scope.clause = word

    def _name(self, index: int, scope: _Scope) -> None:
        before, _, after, later = self._words[index - 1 : index + 3]
        name = _unquoted(self._tokens[index])
        if name.count(HOLE) > (scope.is_values or before in _BEFORE_VALUE):
            self.is_partial = True
        if scope.clause == "with" or (after == "as" and later in ("(", "materialized")):
            self.temporary.add(name)
        elif self._is_table(before, after, scope):
            is_target = scope.clause in ("into", "update") or (
                scope.verb == "delete" and not scope.tables
            )
            alias = later if after == "as" else after if is_name(after) else ""
            table = _Table(name, scope.verb if is_target else "select", _unquoted(alias))
            scope.tables.append(table)
            self.tables.append(table)
        elif HOLE not in name and before != "::" and after not in ("(", "from"):
            is_set = scope.verb == "insert" and scope.clause in ("columns", "set")
            if is_set or scope.clause in _FILTERS:
                self._column(name, scope)

    def _is_table(self, before: str, after: str, scope: _Scope) -> bool:
        if scope.clause == "into":
            return scope.verb == "insert" and before == "into"
        if scope.clause == "update":
            return not scope.tables and before != "or"
        opens = before in ("from", "join", "using", "only") or (before == "," and scope.is_query)
        return scope.clause in ("from", "join") and opens and after != "("

    def _column(self, name: str, scope: _Scope) -> None:
        owner, _, column = name.rpartition(".")
        if not column:
            return
        tables = scope.tables
        if owner:
            # A subquery may filter on a table of the query around it.
            visible = (table for outer in self._scopes[:-20:-1] for table in outer.tables)
            tables = [t for t in visible if owner in (t.alias, t.name, t.name.rpartition(".")[2])][
                :1
            ]
        for table in tables:
            table.columns.append(column)
        # A filter on a subquery's result is one on the tables that the subquery reads.
        if not tables or any(table.name in self.temporary for table in tables):
            for table in self.tables:
                if table.operation == "select" and table not in scope.tables:
                    table.columns.append(column)
