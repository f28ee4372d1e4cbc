"""What a function does about who is asking: whether it finds out, refuses, or calls what may."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, lru_cache

from msgspec.structs import replace
from tree_sitter import Node

from reef_lsp.index.extract.guards import DENIAL, distinct
from reef_lsp.index.extract.path_conditions import path_conditions
from reef_lsp.index.extract.source import Source, first_part, parts
from reef_lsp.index.file_facts import Conduct, FileFacts, ImportedName
from reef_lsp.index.project.guards import is_check
from reef_lsp.index.project.naming import is_test
from reef_lsp.syntax.language import kinds

# Each begins with plain text, which is several times quicker to search for.
_ASKS = [
    re.compile(pattern)
    for pattern in (
        rb"""\.get\(\s*["'](?i:(?:http_)?authorization|x-api-key)["']""",
        rb"""header(?:s\.authorization\b|(?:s\[|\()["'](?i:authorization|x-api-key)["'][\])])(?!\s*=[^=])""",
        rb"""ookies(?:\(\))?\)?(?:\.get\(|\[|\.)["']?[\w.-]*(?i:session|token|auth|jwt)\w*""",
        rb"""ession(?:\??\.|\[["']|\.get\(["'])(?i:user(?:_?id)?|logged_?in)\b(?!["']?\]?\s*=[^=])""",
        rb"req(?:uest)?\.(?:state\.)?(?:user|auth)\b(?!\s*=[^=])",
        rb"current_user\.",
        rb"jwt\.decode(?=\()",
    )
]
_REFUSES = re.compile(rb"\b(?:throw\b|raise\b|abort\(|redirect\(|notFound\()")
_CALL_BACKWARDS = re.compile(rb"\(([\w$]++(?:\.[\w$]++)*+)")
_MAY_CHECK = re.compile(
    r"auth|session|user|admin|perm|role|access|login|token|jwt|protect|guard|owner|member|profile"
    r"|viewer|identity|current|require|verify|check|ensure|assert",
    re.IGNORECASE,
)
_WHO = re.compile(
    r"user|session|token|auth|profile|viewer|role|admin|perm|claims|owner|member", re.I
)
_EMPTY = re.compile(r"!\s*[\w(]|\bnot\b|!=|None|null")
_IF, _RETURN = re.compile(rb"if\b"), re.compile(rb"return\b")
_COMPARISON = re.compile(r"""[!=]=++\s*+(?!null|undefined|None|0|""|''|.string)""")
_EMPTINESS = kinds(
    "null undefined None not is or and length trim strip typeof len string bool Boolean 0"
)
_PERSON = re.compile(
    r"user|session|req|ctx|context|auth|claims|principal|token|depends|header|cookie|security", re.I
)
_NOT_CODE = ("comment", "string_content", "string_fragment", "jsx_text")
_MAX_CALLS = 40


class Conducts:
    """Of one file. `is_known` says whether a dotted name is imported, or defined at its top."""

    def __init__(
        self, source: Source, values: Mapping[str, Node], is_known: Callable[[str], bool]
    ) -> None:
        self._source = source
        self._values = values
        self._is_wanted = cache(lambda name: is_check(name) or is_known(name))

    def of(self, function: Node | None) -> Conduct | None:
        """None if it has nothing to do with who is asking."""
        if function is None:
            return None
        source, body = self._source, function.child_by_field_name("body") or function
        asked = (m for pattern in _ASKS for m in self._in_code(pattern, body))
        asks = next((self._named(match) for match in asked), "")
        calls = distinct(self._calls(body))
        tests = [
            (source.text(condition), node)
            for node in source.find(_IF, body)
            if (condition := node.child_by_field_name("condition"))
        ]
        about_who = [node for test, node in tests if _WHO.search(test)]
        has_denial = bool(tests or asks) and any(self._in_code(DENIAL, body))
        # A 403 that hangs on no test of the caller is for some other fault.
        denies = has_denial and bool(
            about_who or "jwt" in asks or any(_EMPTY.search(t) for t, _ in tests)
        )
        refuses = denies or any(any(self._in_code(_REFUSES, node)) for node in about_who)
        is_plain = not (asks or has_denial or any(map(_MAY_CHECK.search, calls)))
        if is_plain and self._is_null_check(function, [test for test, _ in tests]):
            return Conduct(is_null_check=True)
        if not (asks or calls or denies):
            return None
        paths = path_conditions(source, body, self._values) if denies or calls else None
        return Conduct(asks, refuses, denies, calls[:_MAX_CALLS], paths=paths)

    def of_functions(
        self, functions: Mapping[str, Node], wanted: Collection[str] = ()
    ) -> dict[str, Conduct]:
        """Beside those `wanted`, only the ones that show a sign are read: most show none."""
        if is_test(self._source.path):
            return {}
        data = self._source.data
        ordered = sorted(functions, key=lambda name: functions[name].start_byte)
        starts = [functions[name].start_byte for name in ordered]

        def holding(places: Iterator[int]) -> list[str]:
            pairs = ((ordered[bisect_right(starts, at) - 1], at) for at in places if starts)
            return [n for n, at in pairs if functions[n].start_byte <= at < functions[n].end_byte]

        called = filter(None, map(_hinted, set(_CALL_BACKWARDS.findall(data[::-1]))))
        hinted = filter(self._is_wanted, called)
        pending = holding(m.start() for pattern in _ASKS for m in pattern.finditer(data))
        pending += holding(at for name in hinted for at in _places(data, name))
        pending += (name for name in ordered if name in wanted or is_check(name))
        found: dict[str, Conduct | None] = {}
        for name in pending:
            if name not in found:
                found[name] = conduct = self.of(functions[name])
                if conduct and conduct.asks:
                    pending += holding(_places(data, name))
        return {name: conduct for name in ordered if (conduct := found.get(name))}

    def _calls(self, body: Node) -> Iterator[str]:
        source, end = self._source, body.end_byte
        matches = list(_CALL_BACKWARDS.finditer(source.data[body.start_byte : end][::-1]))
        for match in reversed(matches):
            name, at = match[1][::-1].decode(), end - match.start(1)
            if self._is_wanted(name):
                node = body.descendant_for_byte_range(at - 1, at)
                if node and node.type.endswith("identifier"):
                    yield name

    def _in_code(self, pattern: re.Pattern[bytes], body: Node) -> Iterator[re.Match[bytes]]:
        for match in pattern.finditer(self._source.data, body.start_byte, body.end_byte):
            node = body.descendant_for_byte_range(match.start(), match.start() + 1)
            is_message = pattern is DENIAL and node and node.type != "comment"
            if node and (node.type not in _NOT_CODE or (is_message and not _is_docstring(node))):
                yield match

    def _named(self, match: re.Match[bytes]) -> str:
        """The expression by which it asks, such as `request.headers.get("authorization")`."""
        node = self._source.root.named_descendant_for_byte_range(*match.span())
        # Not a default value that follows, which may be a secret.
        text = self._source.between((node or self._source.root).start_byte, match.end()).rstrip(".")
        text += ")" * (text.count("(") - text.count(")"))
        return text if len(text) <= 60 and "\n" not in text else match[0].decode().lstrip(".")

    def _is_null_check(self, function: Node, tests: list[str]) -> bool:
        """All that it tests is whether its arguments are empty, and none of them is a person."""
        source = self._source
        given = source.field(function, "parameters") or source.field(function, "parameter")
        body = function.child_by_field_name("body")
        results = [source.text(first_part(node)) for node in source.find(_RETURN, body)]
        if not tests and body and len(parts(body)) == 1:
            tests = results
        names = set(re.findall(r"\w+", " ".join(tests))) - _EMPTINESS
        is_compared = any(_COMPARISON.search(test) for test in (*tests, *results))
        is_own = bool(names) and names <= set(re.findall(r"\w+", given))
        return is_own and not is_compared and not _PERSON.search(given)


def with_conducts(
    facts: FileFacts,
    conducts: Conducts,
    functions: Mapping[str, Node],
    origin_of: Callable[[str], ImportedName | None],
) -> FileFacts:
    """And with where the names come from that they, the routes and the queries use."""
    wiring = facts.wiring
    names = [
        *(name for route in facts.routes for name in (route.handler, *route.guards)),
        *(name for each in (*wiring.routers, *wiring.mounts) for name in each.guards),
        *(name for view in wiring.views.values() for name in view.guards),
        *(each.name for each in wiring.middleware),
    ]
    found = conducts.of_functions(functions, {*names, *wiring.views}) if functions else {}
    every = (*found.values(), *(route.conduct for route in facts.routes))
    names += (name for conduct in every if conduct for name in conduct.calls)
    names += (use.model for use in facts.table_uses if use.model)
    borrowed = {name: origin for name in names if (origin := origin_of(name))} | wiring.borrowed
    return replace(facts, wiring=replace(wiring, functions=found, borrowed=borrowed))


@lru_cache(maxsize=1 << 14)
def _hinted(backwards: bytes) -> str:
    name = backwards[::-1].decode()
    return name if _MAY_CHECK.search(name) else ""


def _places(data: bytes, name: str) -> Iterator[int]:
    word, at = f"{name}(".encode(), -1
    while (at := data.find(word, at + 1)) >= 0:
        yield at


def _is_docstring(content: Node) -> bool:
    holder = content.parent and content.parent.parent
    return holder is not None and holder.type == "expression_statement"
