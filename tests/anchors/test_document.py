import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from reef_lsp.anchors.document import has_grammar, open_document
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import SKETCH_DIGITS, SKETCH_SIZE, Reviewed
from reef_lsp.model.report import Span
from tests.anchors.cases import Marked


def python(marked):
    return Marked("app.py", marked)


def test_names_are_judged_without_loading_a_grammar():
    program = (
        "import sys; from reef_lsp.anchors.document import has_grammar;"
        "print(has_grammar('a.py'), any(name.startswith('tree_sitter') for name in sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True False\n"


def test_has_grammar():
    assert all(map(has_grammar, ["a/b.py", "B.JAVA", "a.d.ts", "x/Gemfile"]))
    assert not any(map(has_grammar, ["a.yaml", "py", "a.py/b", "Dockerfile"]))


def test_line_ends_and_wide_characters_do_not_count():
    file = python("def f():\n    g('é😀', «x»)\n")
    other = open_document("app.py", Text("\ufeff" + file.content.replace("\n", "\r\n")))
    assert other.site(*file.spans()).anchor == file.anchor()
    assert file.anchor().token == 3


def test_a_site_gives_the_lines_of_the_code_and_of_the_outermost_function():
    file = python("x = 1\n@d\ndef f():\n    def g():\n        «h»(\n            1)\n    return g\n")
    site = file.open().site(*file.spans())
    assert (site.lines, site.scope_lines) == ((5, 6), (2, 7))


@pytest.mark.parametrize(
    ("path", "marked", "symbol", "owner"),
    [
        ("a.py", "class A:\n class B:\n  def f(s):\n   def g(): «x»", "A.B.f.g", "A.B"),
        ("a.py", "class A:\n «x» = 1", "A", ""),
        ("a.go", "package a\nfunc (a *A[T]) F() { «x»() }", "A.F", "A"),
        ("a.rs", "impl A { fn f() { «x»(); } }", "A.f", "A"),
        ("a.cc", "A::~A() { «x»(); }", "A.~A", "A"),
        ("a.js", "a.b.c = function () { «x»() }", "a.b.c", ""),
        ("a.js", "a('s').then(() => { «x»() })", "then()", ""),
        ("a.js", "(function () { «x»() })()", "(anonymous)", ""),
    ],
)
def test_symbol_and_owner(path, marked, symbol, owner):
    anchor = Marked(path, marked).anchor()
    assert (anchor.symbol, anchor.owner) == (symbol, owner)


@pytest.mark.parametrize(
    ("path", "marked"),
    [
        ("a.js", "app.get('hunter2', () => { «x»() })"),
        ("a.js", "app.get(`hunter2`, () => { «x»() })"),
        ("a.js", "a['hunter2'] = () => { «x»() }"),
        ("a.js", "a = { '/hunter2'() { «x»() }, b: 1 }"),
        ("a.js", "a = { [`hunter2`]() { «x»() } }"),
        ("a.js", "a = { [/hunter2/]() { «x»() } }"),
        ("a.ts", "declare module 'hunter2' { let «x»: 1 }"),
        ("a.rb", "it 'hunter2' do\n «x»\nend"),
        ("a.go", 'package a\nfunc f() { t.Run("hunter2", func() { «x»() }) }'),
    ],
)
def test_a_symbol_holds_no_literal(path, marked):
    symbol = Marked(path, marked).anchor().symbol
    assert "#" in symbol
    assert "hunter2" not in symbol


def test_has_symbol():
    document = python("class A:\n    def f(self): pass\n").open()
    assert [document.has_symbol(name) for name in ("", "A", "A.f", "f", "A.g")] == [1, 1, 1, 0, 0]


def test_a_symbol_is_in_doubt_where_its_header_does_not_parse():
    document = python("def total(a, :\n    pass\n)))\n").open()
    assert document.has_errors
    assert document.has_symbol("total")
    assert not document.has_symbol("other")


def test_adjacent_twins_share_a_block_and_branches_do_not():
    text = "def f():\n a()\n «x»()\n «x»()\n b()\n «x»()\n if c:\n  «x»()\n else:\n  «x»()\n"
    anchors = python(text).anchors()
    assert anchors[0] == anchors[1]
    assert len({anchor.block for anchor in anchors}) == 4
    found = python(text).open().look_alikes({anchors[0].statement})
    assert [anchor.rank for anchor in found] == [(index, 5) for index in range(5)]


def test_nesting_is_the_block_of_a_line():
    first, second = Marked("a.sls", "a:\n  x: 1\n  «y»: 2\nb:\n  x: 1\n  «y»: 2\n").anchors()
    assert first.content == second.content
    assert first.block != second.block


def test_the_sketch_is_bounded_and_leaves_out_a_files_definitions():
    statements = "«a» = 0\n" + "".join(f"a = {number}\n" for number in range(1, 40))
    sketch = python(statements).anchor().siblings
    assert len(sketch) == SKETCH_SIZE * SKETCH_DIGITS
    three, definition = "«a»()\nb()\nc()\n", "def f(): pass\n"
    assert python(three + definition).anchor().siblings == python(three).anchor().siblings
    assert python("«a»()\n" + definition).anchor().siblings != python("«a»()\n").anchor().siblings


def test_a_range_within_a_header_reviews_just_the_header():
    anchor = python("«if a:»\n    b()\n").anchor()
    assert anchor.code == anchor.statement


def test_a_whole_line_that_starts_with_a_brace_is_about_the_clause():
    whole = Marked("a.js", "if (a) {\n b()\n«} else {»\n c()\n}").anchor()
    assert whole == Marked("a.js", "if (a) {\n b()\n} «else» {\n c()\n}").anchor()


def test_white_space_belongs_to_its_line_or_to_the_next():
    trailing, blank, first, second = python("«a»()«  »\n«  »\n«b»()\n").anchors()[::-1]
    assert (first.statement, blank.statement) == (second.statement, trailing.statement)


def test_a_blanked_line_counts_where_it_stood():
    one, two = (python(f"def f():\n    «a»()\n    b({x},\n").anchor() for x in "12")
    assert one.content == two.content
    assert one.body != two.body
    assert one.context != two.context
    one, two = (python(f"«a»(\n    1,\n    $ {x} ?,\n)\n").anchor() for x in "12")
    assert one.content != two.content


def test_comments_are_not_sought_in_strings():
    file = python("a = '# no'  «# one»\n«# two»\nb = (1,\n")
    assert file.open().comments() == file.spans()
    file = Marked("a.rs", 'fn f() { "// no"; «/* one */» }\n«/// two»\nfn g() {}')
    assert file.open().comments() == file.spans()
    assert Marked("a.txt", "# one").open().comments() == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f(a, «b.c», 'd')", 'x = 1\nf(\n    a,\n    «b.c»,\n    "d",\n)\nf(a, «b.c», "d")'),
        ("from a import b, «c»", "from a import (\n    «c»,\n    d,\n)"),
        ("f('a «bc» d')", 'f(  "a «bc» d"  )'),
        ("«if a:\n    b()»", "x = 1\n«if (a):\n  b()»"),
        ("«f»(a)", "f(b)"),
    ],
)
def test_relocate(before, after):
    old, new = python(before), python(after)
    assert new.open().relocate(old.open(), *old.spans()) == new.spans()


def test_a_document_can_be_shared_between_threads():
    text = "".join(f"def f{number}():\n    «g»({number})\n" for number in range(200))
    document = python(text).open()
    spans = [Span(line, 5, line, 6) for line in range(2, 401, 2)]
    with ThreadPoolExecutor(4) as pool:
        anchors = [site.anchor for site in pool.map(document.site, spans)]
    assert anchors == python(text).anchors()


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("a.py", "".join(" " * depth + "if a:\n" for depth in range(600)) + " " * 600 + "'VALUE'"),
        ("a.py", "".join(" " * depth + "def f():\n" for depth in range(150)) + " " * 150 + "VALUE"),
        ("a.py", "x = " + "(" * 3000 + "VALUE" + ",)" * 3000),
        ("a.py", "x = " + "(" * 1000 + "VALUE" + ")" * 1000),
        ("a.py", "x = " + "a + " * 5000 + "VALUE"),
        ("a.js", "f(() => {" * 1000 + "VALUE" + "})" * 1000),
        ("a.js", "x = " + "[" * 2000 + "VALUE" + "]" * 2000),
        ("a.js", "x = " + "<a>" * 2000 + "VALUE" + "</a>" * 2000),
        ("a.js", "x = " + "`${" * 1000 + "VALUE" + "}`" * 1000),
        ("a.js", "if (a) b(); else " * 1000 + "VALUE"),
        ("a.js", "var a=1;" * 130_000 + "VALUE"),
        ("a.c", "void f() " + "{" * 2000 + "VALUE;" + "}" * 2000),
        ("a.c", "int " + "*" * 2000 + "f() { VALUE; }"),
        ("a.java", "class A { int x = " + "(" * 2000 + "VALUE" + ")" * 2000 + "; }"),
        ("a.rs", "fn f() { m!" + "(" * 2000 + "VALUE" + ")" * 2000 + "; }"),
        ("a.rb", '"#{' * 600 + "VALUE" + '}"' * 600),
        ("a.sh", '"$(' * 600 + "VALUE" + ')"' * 600),
        ("a.py", "\0\ud800 VALUE"),
    ],
    ids=lambda value: value[:12].encode("ascii", "replace").decode(),
)
def test_extreme_code_is_still_digested(path, content):
    one, two = (Marked(path, content.replace("VALUE", f"«{name}»")).anchor() for name in "xy")
    assert one.code != two.code


@pytest.mark.parametrize("path", ["a.py", "a.c", "a.txt"])
@pytest.mark.parametrize("content", ["", "\n\n", "a;\n"])
def test_a_span_may_lie_anywhere(path, content):
    document = open_document(path, Text(content))
    assert document.site(None).anchor.reviewed is Reviewed.FILE
    for span in Span(9, 9, 9, 9), Span(1, 50, 0, 0), Span(-1, -1, 99, 1), Span(2, 1, 1, 1):
        assert len(document.site(span).anchor.code) == 64
