"""Queries that name a model: SQLAlchemy's, SQLModel's and Django's."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.index.extract.python.nodes import Call, call_of, dotted
from reef_lsp.index.extract.source import Source, ancestors
from reef_lsp.index.extract.tables.chains import Chain, chain_around
from reef_lsp.index.file_facts import TableUse
from reef_lsp.syntax.language import kinds

_STATEMENTS = [
    re.compile(w + rb"\(") for w in (b"select", b"query", b"insert", b"update", b"delete")
]
_SESSION = re.compile(rb"(?:ession|db)\.(?:get|get_one|add|merge|get_or_404)\(")
_MANAGERS = (re.compile(rb"\.objects\.\w+\("), re.compile(rb"\.query\.\w+\("))
_SHORTCUT = re.compile(rb"get_(?:object|list)_or_404\(")
_INSTANCE = re.compile(rb"\.(?:save|delete)\(")
_MODEL = re.compile(r"((?:[a-z_]\w*\.)*?_?[A-Z]\w*[a-z]\w*|\w+(?=\.c\.))(?:\.c)?(?:\.(\w+))?")
_FILTERS = kinds("""where filter filter_by having exclude get aget get_or_404 get_or_create
    update_or_create values create acreate""")
_JOINS = ("join", "outerjoin", "select_from")
_WRITES = {
    **dict.fromkeys(("insert", "create", "acreate", "bulk_create", "get_or_create"), "insert"),
    **dict.fromkeys(("update", "aupdate", "bulk_update", "update_or_create"), "update"),
    **dict.fromkeys(("delete", "adelete"), "delete"),
}
_RUNS = kinds("""all first one one_or_none scalar count get aget exists last delete update create
    get_or_404 first_or_404 get_or_create update_or_create aggregate paginate""")
_RUNNERS = re.compile(r"\.(?:exec|execute|scalars?|stream)$")
_LOOK_BACK = 4000
_CLASS = r"((?:[a-z_]\w*\.)*?[A-Z]\w*[a-z]\w*)"
_MADE = re.compile(rf"{_CLASS}(?:\.(?:model_validate|from_orm|parse_obj))?\(")
_FETCHED = rf"[^\n]*?(?:(?:\.get|select|query|_or_404)\(\s*{_CLASS}|{_CLASS}\.(?:objects|query)\.)"
_ORIGIN = re.compile(rf"\b(\w++)(?: = (?:{_MADE.pattern}|{_FETCHED})|: {_CLASS})")


def model_queries(source: Source) -> Iterator[TableUse]:
    data, seen = source.data, set[int]()
    patterns = [*_MANAGERS, _SHORTCUT]
    if b"sqlalchemy" in data or b"sqlmodel" in data or b"ession." in data or b"db.query(" in data:
        patterns += [*_STATEMENTS, _SESSION]
    if b".objects." in data or b"django" in data:
        patterns.append(_INSTANCE)
    for node in (node for pattern in patterns for node in source.find(pattern)):
        chain = chain_around(source, node) if node.type == "call" else None
        if chain and chain.node.id not in seen:
            seen.add(chain.node.id)
            yield from _Query(source, chain).uses()


class _Query:
    def __init__(self, source: Source, chain: Chain) -> None:
        self._source, self._chain = source, chain
        self._columns: list[tuple[str, str]] = []  # each with its model, if that is written
        self._is_partial = False
        self._calls = list[Call]()
        node: Node | None = chain.node
        while call := call_of(source, node):
            self._calls.insert(0, call)
            function = call.node.child_by_field_name("function")
            node = function and function.child_by_field_name("object")

    def uses(self) -> Iterator[TableUse]:
        chain = self._chain
        if len(chain.links) != len(self._calls):
            return
        via, operation, models = self._start()
        for (name, _), call in zip(chain.links, self._calls, strict=True) if models else ():
            if name in _JOINS:
                models += self._models(call.arguments[:1])
            if name in (*_FILTERS, *_JOINS) and not (name == "values" and operation != "insert"):
                self._filters(name, call)
        for number, model in enumerate(dict.fromkeys(models)):
            owners = (model, "") if number == 0 else (model,)
            own = tuple(dict.fromkeys(name for owner, name in self._columns if owner in owners))
            does, span = "select" if number else operation, self._source.span(chain.node)
            table = model.rpartition(".")[2]
            # A join may take its condition from a relationship.
            yield TableUse(table, does, span, via, own, self._is_partial or number > 0, model)

    def _start(self) -> tuple[str, str, list[str]]:
        chain, first = self._chain, self._calls[0]
        name, receiver = chain.links[0].name, chain.receiver
        written = next((_WRITES[one.name] for one in chain.links if one.name in _WRITES), "select")
        owner, _, manager = receiver.rpartition(".")
        if manager in ("objects", "query") and _MODEL.fullmatch(owner):
            self._is_partial = self._is_open()
            return "django" if manager == "objects" else "sqlalchemy", written, [owner]
        if name.endswith("_or_404") and name != "get_or_404":
            self._filters("get", first._replace(arguments=first.arguments[1:]))
            return "django", "select", self._models(first.arguments[:1])
        is_session = receiver.lower().endswith(("session", "db"))
        if name in ("save", "delete") and not first.arguments and receiver.isidentifier():
            return "django", *self._held(receiver, name)
        if is_session and name in ("add", "merge", "delete") and len(chain.links) == 1:
            given = first.arguments[0] if first.arguments else None
            return "sqlalchemy", *self._held(self._source.text(given), name)
        if is_session and name.startswith("get"):
            self._is_partial = True  # what is fetched by its key is checked afterwards, if at all
            self._calls[0] = first._replace(arguments=[], keywords={})
            return "sqlalchemy", "select", self._models(first.arguments[:1])
        is_statement = name in ("select", "insert", "update", "delete") or name.endswith("_insert")
        if (name == "query" and (is_session or len(chain.links) > 1)) or (
            is_statement and receiver in ("", "sa", "db", "sqlalchemy", "sqlmodel")
        ):
            self._is_partial = self._is_open()
            models = self._models(first.arguments)
            if not models and not chain.has("select_from"):
                models = [n for one in first.arguments[:1] if (n := dotted(self._source, one))]
            joined = [
                c.arguments[:1]
                for one, c in zip(chain.links, self._calls, strict=True)
                if one.name == "select_from"
            ]
            models = models or [model for given in joined for model in self._models(given)]
            return "sqlalchemy", "insert" if name.endswith("insert") else written, models
        if is_statement and receiver.isidentifier() and not first.arguments:  # `users.select()`
            self._is_partial = self._is_open()
            return "sqlalchemy", written, [receiver]
        return "", "", []

    def _models(self, nodes: list[Node]) -> list[str]:
        """Of `Item`, `Item.id` and `func.count(Item.id)`."""
        found, pending = [], list(nodes)
        for node in pending:
            if call := call_of(self._source, node):
                pending += call.arguments
            elif model := _MODEL.fullmatch(dotted(self._source, node)):
                found.append(model[1])
        return found

    def _held(self, written: str, verb: str) -> tuple[str, list[str]]:
        """What is done to an object; and its model, if the function around it shows that."""
        self._is_partial, source, node = True, self._source, self._chain.node
        if found := _MADE.match(written):
            return "insert", [found[1]]
        function = next((o for o in ancestors(node) if o.type == "function_definition"), None)
        if function is None or not written.isidentifier():
            return "", []
        before = source.between(
            max(function.start_byte, node.start_byte - _LOOK_BACK), node.start_byte
        )
        origins = [groups for name, *groups in _ORIGIN.findall(before) if name == written]
        for new, *others in origins[-1:]:
            operation = "delete" if verb == "delete" else "insert" if new else "update"
            return operation, [new or "".join(others)]
        return "", []

    def _filters(self, name: str, call: Call) -> None:
        source = self._source
        self._columns += (
            ("", key.partition("__")[0]) for key in call.keywords if name not in _JOINS
        )
        for node in call.arguments[name in _JOINS :]:
            text = source.text(node)
            named = [(m[1], m[2]) for m in _MODEL.finditer(text) if m[2]]
            named += [("", key) for key in re.findall(r"\b([a-z]\w*?)(?:__\w+)?=(?!=)", text)]
            self._columns += named
            self._is_partial |= not named or "splat" in node.type

    def _is_open(self) -> bool:
        """A statement that is kept in a variable, or returned, may be given more filters."""
        chain = self._chain
        if len(chain.links) > 1 and chain.links[-1].name in _RUNS:
            return False
        around = chain.node.parent
        user = call_of(self._source, around and around.parent)
        is_run = user is not None and _RUNNERS.search(user.name) is not None
        return not (
            is_run
            or self._is_only_run()
            or (chain.receiver and chain.links[-1].name in _RUNS - {"all"})
        )

    def _is_only_run(self) -> bool:
        """Whether it goes into a variable whose every use, until it is set again, runs it."""
        source, node = self._source, self._chain.node
        user = next((o for o in ancestors(node) if o.type != "parenthesized_expression"), node)
        name = source.field(user, "left") if user.type == "assignment" else ""
        function = next((o for o in ancestors(node) if o.type == "function_definition"), None)
        if function is None or not name.isidentifier():
            return False
        rest = source.between(node.end_byte, function.end_byte)
        rest = re.split(rf"\b{name} = (?![\s(]*{name}\b)[\s(]*(?:select|update|delete)\(", rest)[0]
        runs = len(re.findall(rf"\.(?:exec|execute|scalars?)\(\s*{name}\s*\)", rest))
        return 0 < runs == len(re.findall(rf"\b{name}\b", rest))
