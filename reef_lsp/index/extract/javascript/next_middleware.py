"""Next.js's `middleware.ts`, which from version 16 on is `proxy.ts`."""

import re

from reef_lsp.index.extract.javascript.exports import Exports
from reef_lsp.index.extract.javascript.imports import Imports
from reef_lsp.index.extract.javascript.nodes import arguments, dotted, entries, name_of, string_of
from reef_lsp.index.extract.source import Source, parts
from reef_lsp.index.file_facts import SiteMiddleware

_FILE = re.compile(r"(?:.*/)?(middleware|proxy)\.[jt]s")


def next_middleware(source: Source, exports: Exports, imports: Imports) -> SiteMiddleware | None:
    file = _FILE.fullmatch(source.path)
    export = next((n for n in (file[1], "default") if n in exports.found), None) if file else None
    if not (file and export):
        return None
    value, config = exports.values.get(export), exports.values.get("config")
    wrapper = name_of(source, value)
    if value is None:  # passed on from another module
        wrapper = "withAuth" if imports.mentions("next-auth/middleware") else "auth"
    options = arguments(value) if value and value.type == "call_expression" else []
    # A library's options may open any path.
    is_unclear = any(
        re.search(r"authorized|Routes", source.text(o)) for o in options if o.type == "object"
    )
    matcher = {key: inner for key, _, inner in entries(source, config)}.get("matcher")
    matchers = []
    for one in parts(matcher) if matcher and matcher.type == "array" else filter(None, [matcher]):
        fields = {key: inner for key, _, inner in entries(source, one)}
        text = string_of(source, fields.get("source", one))
        is_unclear |= text is None or "has" in fields or "missing" in fields
        matchers.append("/:any*" if text is None else text.replace("\\\\", "\\"))
    return SiteMiddleware(dotted(source, value) or file[1], tuple(matchers), wrapper, is_unclear)
