"""Next.js's routes, which a file's place and exports declare, and its server actions."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.index.extract.guards import distinct
from reef_lsp.index.extract.javascript.exports import Exports
from reef_lsp.index.extract.javascript.handlers import Handler, Handlers
from reef_lsp.index.extract.javascript.imports import Imports
from reef_lsp.index.extract.javascript.nodes import FUNCTIONS
from reef_lsp.index.extract.source import Source
from reef_lsp.index.file_facts import ACTION, Route
from reef_lsp.model.report import Span

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_FILE = re.compile(r"(.*)(?<!\.d)(?<!\.test)(?<!\.spec)\.(?:[jt]sx?|mjs)")
_USE_SERVER = re.compile(rb"""["']use server["']""")
_LOADERS = ("getServerSideProps", "getStaticProps")


def next_routes(
    path: str, exports: Exports, imports: Imports, handlers: Handlers
) -> Iterator[Route]:
    def route(method: str, segments: list[str], *names: str) -> Route:
        values = [exports.values[name] for name in names if name in exports.values]
        read = [handlers.read(value) for value in values] or [Handler("", [], None)]
        guards = distinct(guard for handler in read for guard in handler.guards)
        span, name = exports.found[names[0]].span, read[0].name or names[0]
        is_elsewhere = read[0].function is None
        conduct = handlers.conduct_of(read[-1].function)
        address = "/" + "/".join(segments)
        return Route(method, address, span, "next", name, guards, "", is_elsewhere, conduct=conduct)

    file = _FILE.fullmatch(path)
    *folders, stem = file[1].split("/") if file else [""]
    has_default = "default" in exports.found
    if stem in ("route", "page") and (inside := _below("app", folders)) is not None:
        # A private folder has no routes, and an intercepting one shows another's.
        if any(folder.startswith(("_", "(.")) for folder in inside):
            return
        segments = [folder for folder in inside if folder[0] not in "(@"]
        if stem == "route":
            yield from (route(name, segments, name) for name in exports.found if name in _METHODS)
        elif has_default:
            yield route("GET", segments, "default")
    elif has_default and (inside := _below("pages", folders)) is not None:
        segments = inside if stem == "index" else [*inside, stem]
        # Other React apps have a folder of this name too, so a page must show signs of Next.js.
        is_next = any(one.module.partition("/")[0] == "next" for one in imports.found)
        if inside[:1] == ["api"]:
            yield route("ANY", segments, "default")
        elif stem[0] != "_" and (
            is_next or "[" in path or not exports.found.keys().isdisjoint(_LOADERS)
        ):
            yield route("GET", segments, "default", *_LOADERS)


def server_actions(source: Source, exports: Exports, handlers: Handlers) -> Iterator[Route]:
    """Anyone can call the exports of a `"use server"` file, and a function that says so."""
    found: dict[Span, tuple[str, Node]] = {}
    for string in source.find(_USE_SERVER):
        statement = string.parent
        block = statement.parent if statement and statement.type == "expression_statement" else None
        if block and block.parent is None:
            for name, value in exports.values.items():
                if exports.found[name].kind not in ("type", "interface"):
                    found[exports.found[name].span] = name, value
        elif block and (function := block.parent) and function.type in FUNCTIONS:
            own = function.child_by_field_name("name")
            own = own or (function.parent and function.parent.child_by_field_name("name"))
            found.setdefault(source.span(own or string), (source.text(own), function))
    for span, (name, value) in found.items():
        _, guards, function = handlers.read(value)
        # `authedClient.schema(…).action(handler)` has its guard in what the chain starts from.
        guards += re.findall(r"^([\w$]+)\s*\.", source.text(value)[:100])
        yield Route(
            ACTION,
            name or "(inline)",
            span,
            "next",
            name,
            distinct(guards),
            partial=function is None,
            conduct=handlers.conduct_of(function),
        )


def _below(name: str, folders: list[str]) -> list[str] | None:
    """The folders inside the router's own. A monorepo may have a package of the same name."""
    before = ["", *folders]
    places = [i for i, folder in enumerate(folders) if folder == name]
    in_source = [i for i in places if before[i] == "src"]
    others = [i for i in places if before[i] not in ("apps", "packages")]
    return next((folders[i + 1 :] for i in in_source or others), None)
