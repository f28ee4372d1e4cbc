"""Tables as SQLAlchemy, SQLModel and Django define them."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.index.extract.python.definitions import Module
from reef_lsp.index.extract.python.nodes import call_of, dotted, members_of, name_of, string_of
from reef_lsp.index.extract.python.views import Views
from reef_lsp.index.extract.source import MAX_DEPTH, Source, parts
from reef_lsp.index.extract.tables.names import declared_name
from reef_lsp.index.file_facts import TableModel

_SIGNS = (b"__table", b"table=True", b"Model", b"Table(", b"django")
_ROOTS = re.compile(r"(?:.*\.)?(?:Model|SQLModel|Base|DeclarativeBase|object)")
_SCHEMA = re.compile(rb"""["']schema["']\s*:""")
_LINKS = ("ForeignKey", "OneToOneField")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])")


def table_models(module: Module) -> Iterator[TableModel]:
    source = module.source
    if not any(sign in source.data for sign in _SIGNS):
        return
    for name, value in module.values.items():
        if core := _core_table(module, value):
            yield TableModel(
                name, core[0], "sqlalchemy", source.span(value.parent or value), core[1]
            )
    is_django = any(one.module.startswith("django") for one in module.imports)
    may_define = is_django and (b"models.Model" in source.data or _is_placed(source.path))
    if may_define or any(sign in source.data for sign in (b"__table", b"table=True", b"db.Model")):
        views = Views(module)
        for node in module.definitions:
            is_top = node.type == "class_definition" and node.start_point[1] == 0
            if is_top and (model := _Class(module, views, node).model(is_django=is_django)):
                yield model


def _is_placed(path: str) -> bool:
    """Where Django looks for models."""
    return f"/{path}".endswith("/models.py") or "/models/" in f"/{path}"


def _core_table(module: Module, value: Node | None) -> tuple[str, tuple[str, ...]] | None:
    source = module.source
    call = call_of(source, value)
    if call is None or call.last_name != "Table" or len(call.arguments) < 2:
        return None
    given = (call_of(source, one) for one in call.arguments)
    columns = [one for one in given if one and one.last_name == "Column" and one.arguments]
    names = tuple(filter(None, (string_of(source, one.arguments[0]) for one in columns)))
    is_table = names or b"sqlalchemy" in source.data
    name = is_table and declared_name(source, call.arguments[0], module.values)
    return (name, names) if name else None


class _Class:
    def __init__(self, module: Module, views: Views, node: Node) -> None:
        source, self._module = module.source, module
        self._source, self._views, self._node = source, views, node
        self._name = source.field(node, "name")
        self._family, self._foreign = [node], list[str]()
        for one in self._family:
            for base in filter(None, (dotted(source, b) for b in _bases(one))):
                own = views.named(base)
                if own is None:
                    self._foreign.append(base)
                elif own not in self._family and len(self._family) < MAX_DEPTH:
                    self._family.append(own)

    def model(self, *, is_django: bool) -> TableModel | None:
        source, own = self._source, members_of(self._source, self._node)
        is_sqlmodel = any(
            source.text(one).replace(" ", "") == "table=True" for one in _bases(self._node)
        )
        table = self._declared(own.get("__tablename__") or self._inherited_naming())
        if core := _core_table(self._module, own.get("__table__")):
            return self._model(core[0], "sqlalchemy", list(core[1]))
        if table is None or "__abstract__" in own:
            return None
        named = self._declared(_schema_in(source, own.get("__table_args__")))
        if named is None:
            return None
        schema = "" if named in ("", "public") else f"{named}."
        if is_sqlmodel:
            table = schema + (table or self._name.lower())
            return self._model(table, "sqlmodel", self._columns("sqlmodel"))
        if table or "db.Model" in self._foreign:
            table = schema + (table or _HUMP.sub("_", self._name).lower())
            return self._model(table, "sqlalchemy", self._columns("sqlalchemy"))
        return self._django() if is_django else None

    def _declared(self, node: Node | None) -> str | None:
        """Empty if nothing is declared, and None if it is computed."""
        is_given = node is not None and node.type != "none"
        return declared_name(self._source, node, self._module.values) if node and is_given else ""

    def _inherited_naming(self) -> Node | None:
        """A base's `declared_attr` names the table of each class below it."""
        found = (members_of(self._source, one).get("__tablename__") for one in self._family)
        return next((one for one in found if one and one.type == "function_definition"), None)

    def _django(self) -> TableModel | None:
        source = self._source
        folders = f"/{source.path}".rpartition("/")[0]
        columns = self._columns("django")
        is_model = any(base.endswith("models.Model") for base in self._foreign)
        if not (is_model or (_is_placed(source.path) and columns and self._foreign)):
            return None
        body = parts(self._node.child_by_field_name("body"))
        meta = next((one for one in body if source.field(one, "name") == "Meta"), None)
        options = members_of(source, meta) if meta else {}
        if source.text(options.get("abstract")) == "True":
            return None
        if source.text(options.get("proxy")) == "True":
            inner = (
                _Class(self._module, self._views, self._family[1])._django()
                if self._family[1:]
                else None
            )
            return inner and self._model(inner.table, "django", columns)
        app = f"{folders}/".rpartition("/models/")[0] or folders
        table = self._declared(options.get("db_table"))
        if table == "" and (label := self._declared(options.get("app_label"))) is not None:
            table = "_".join(filter(None, (label or app.rpartition("/")[2], self._name.lower())))
        return self._model(table, "django", columns) if table else None

    def _model(self, table: str, via: str, columns: list[str]) -> TableModel:
        has_more = not all(map(_ROOTS.fullmatch, self._foreign))
        span = self._source.span(self._node.child_by_field_name("name") or self._node)
        return TableModel(self._name, table, via, span, tuple(dict.fromkeys(columns)), has_more)

    def _columns(self, via: str) -> list[str]:
        source, found = self._source, []
        for one in reversed(self._family):
            for statement in parts(one.child_by_field_name("body")):
                field = statement.child(0)
                if field and field.type == "assignment":
                    found.append(_column(source, field, via))
        return [name for name in found if name and not name.startswith("__")]


def _schema_in(source: Source, arguments: Node | None) -> Node | None:
    pair = next(source.find(_SCHEMA, arguments), None) if arguments else None
    return pair and pair.child_by_field_name("value")


def _bases(node: Node) -> list[Node]:
    return parts(node.child_by_field_name("superclasses"))


def _column(source: Source, field: Node, via: str) -> str:
    name, annotation = source.field(field, "left"), source.field(field, "type")
    value = field.child_by_field_name("right")
    call, maker = call_of(source, value), name_of(source, value).rpartition(".")[2]
    if via == "django":
        if call is None or maker == "ManyToManyField" or not maker.endswith(("Field", *_LINKS)):
            return ""
        suffix = "_id" if maker in _LINKS else ""
        return string_of(source, call.keywords.get("db_column")) or name + suffix
    if call and maker in ("Column", "mapped_column"):
        return string_of(source, call.argument(0, "name")) or name
    is_field = "Mapped[" in annotation or (via == "sqlmodel" and "ClassVar" not in annotation)
    return name if annotation and is_field and maker.lower() != "relationship" else ""
