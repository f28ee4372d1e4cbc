import random
import re
from pathlib import Path

import pytest

from reef_lsp.files.text import Text
from reef_lsp.index.extract import extract, has_facts
from reef_lsp.model.report import Span

FIXTURES = Path(__file__).parents[2] / "fixtures" / "facts"


def cases():
    for name in ("languages", "routes", "tables"):
        for case in re.split(r"(?m)^=== ", (FIXTURES / f"{name}.cases").read_text("utf-8"))[1:]:
            head, *sections = re.split(r"(?m)^--- ", case)
            title, _, source = head.partition("\n")
            expected = {field: lines for field, *lines in map(str.splitlines, sections)}
            yield pytest.param(title.partition(": ")[0], source, expected, id=title)


CASES = list(cases())


def line(fact, *words, listed=(), flags=()):
    listing = f"[{' '.join(listed)}]" if listed else ""
    return " ".join(filter(None, [*words, listing, *(f for f in flags if getattr(fact, f))]))


SHOW = {
    "symbols": lambda s: line(s, s.kind, f"{s.container}.{s.name}".lstrip(".")),
    "exports": lambda e: line(e, e.kind, e.name),
    "imports": lambda i: line(i, i.module, listed=i.names, flags=("type_only", "reexport")),
    "routes": lambda r: line(
        r, r.method, r.path, r.framework, r.handler, listed=r.guards, flags=("partial",)
    ),
    "models": lambda m: line(m, m.name, m.table, m.via, listed=m.columns, flags=("partial",)),
    "table_uses": lambda u: line(
        u, u.operation, u.table, u.via, listed=u.columns, flags=("partial",)
    ),
}


def shown(facts, field):
    value = getattr(facts, field)
    return value.splitlines() if isinstance(value, str) else list(map(SHOW.get(field, str), value))


@pytest.mark.parametrize(("path", "source", "expected"), CASES)
def test_case(path, source, expected):
    facts, expected = extract(path, Text(source)), {"problem": [], **expected}
    assert {field: shown(facts, field) for field in expected} == expected


@pytest.mark.parametrize(("path", "source", "expected"), CASES)
def test_encodings_and_line_ends_change_nothing(path, source, expected):
    clean = extract(path, Text(source))
    for encoding, end in (("utf-8-sig", "\r\n"), ("utf-16", "\r")):
        assert extract(path, Text.decode(source.replace("\n", end).encode(encoding))) == clean


@pytest.mark.parametrize(("path", "source", "expected"), CASES)
def test_in_damaged_code_each_symbol_still_points_at_its_name(path, source, expected):
    chance = random.Random(source)
    for _ in range(12):
        cut = chance.randrange(len(source))
        rest = source[cut + chance.choice([0, 1, 5, 30, len(source)]) :]
        text = Text(source[:cut] + chance.choice(["", "(", '"', "é", "}", ","]) + rest)
        for symbol in extract(path, text).symbols:
            start, end = symbol.span.column - 1, symbol.span.end_column - 1
            if symbol.span.line == symbol.span.end_line:
                assert text.line(symbol.span.line)[start:end] == symbol.name


def test_columns_count_code_points():
    [symbol] = extract("a.js", Text('// é\n"中😀"; function café() {\n}\n')).symbols
    assert (symbol.span, symbol.end_line) == (Span(2, 16, 2, 20), 3)


def test_a_signature_is_the_header_on_one_line_and_never_a_value():
    source = 'KEY: str = "secret"\ndef f(\n    a,\n    b=1,\n) -> int:  # why\n    pass\n'
    symbols = extract("a.py", Text(source)).symbols
    assert [symbol.signature for symbol in symbols] == ["KEY: str", "def f(a, b=1) -> int"]


@pytest.mark.parametrize(
    ("path", "source", "problem"),
    [
        ("a.py", "".join(" " * n + "if x:\n" for n in range(600)) + " " * 600 + '"a"', "nested"),
        ("a.js", "function f() {\n" * 600 + "}" * 600, "nested"),
        ("a.rs", "mod m {\n" * 600 + "}" * 600, "nested"),
        ("a.js", "var a=function(){};" * 5000, "minified"),
        ("a.go", "// a\n" * 300_000, "1 MB"),
    ],
    ids=["indented", "functions", "modules", "minified", "large"],
)
def test_a_limit_is_named(path, source, problem):
    assert problem in extract(path, Text(source)).problem


@pytest.mark.parametrize(
    ("path", "source", "count"),
    [
        ("a.js", 'app.get("/",' + "wrap(\n" * 2000 + "h" + ")" * 2001, 1),
        ("a.js", "new Hono()" + '.get("/a", h)\n' * 600, 600),
        ("a.js", 'const a = Router(), b = Router(); a.use(b); b.use(a); a.get("/", h)', 1),
        ("a.js", 'const h = g, g = h, m = [m, m]; app.get("/", m, h)', 1),
        ("a.py", "A = A + A\nv = w(v)\nurlpatterns = [path(A, v)]", 1),
    ],
    ids=["wrappers", "chain", "mounts", "names", "constants"],
)
def test_depth_and_cycles_still_give_the_routes(path, source, count):
    assert len(extract(path, Text(source)).routes) == count


def test_a_file_without_a_grammar_has_no_facts():
    assert has_facts("a/b.tsx") and not has_facts("notes.md")
    assert extract("notes.md", Text("def f(): ...")).symbols == ()


def test_a_large_file_is_read_whole():
    source = "".join(f'export const é{n} = "中😀{"中" * (n % 7)}";\n' for n in range(5000))
    facts = extract("a.js", Text(source))
    assert (len(facts.exports), facts.problem) == (5000, "")


def test_a_parse_that_takes_too_long_is_given_up(monkeypatch):
    monkeypatch.setattr("reef_lsp.syntax.bounded._SECONDS", -100)
    assert "too long" in extract("a.ts", Text("let a = 1;\n" * 20_000)).problem
