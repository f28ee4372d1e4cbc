"""A half-typed header must not spill its body into the function beside it."""

import pytest

from tests.anchors.cases import Marked

# The file, the acked function, the other definition's header, and the rest of that definition.
SOURCES = {
    "function.py": ("%s", "def f(n):\n    «run»(n)\n", "def g(a):", "\n    n = 1\n"),
    "class.py": ("%s", "def f(n):\n    «run»(n)\n", "class G(B):", "\n    n = 1\n"),
    "method.py": ("class A:\n%s", " def f(n):\n  «run»(n)\n", " def g(a):", "\n  n = 1\n  x()\n"),
    "a.js": ("%s", "function f(n) {\n «run»(n);\n}\n", "function g(a) {", "\n let n = 1;\n}\n"),
    "a.go": ("package m\n%s", "func f() {\n «run»(n)\n}\n", "func g(a T) {", "\n n := 1\n}\n"),
    "a.rs": ("%s", "fn f() {\n «run»(n);\n}\n", "fn g(a: u8) {", "\n let n = 1;\n}\n"),
    "a.c": ("%s", "void f() {\n «run»(n);\n}\n", "void g(int a) {", "\n int n = 1;\n}\n"),
    "a.java": ("class A {\n%s}", " T f() {\n  «run»(n);\n }\n", " T g(T a) {", "\n  T n;\n }\n"),
    "a.rb": ("%s", "def f\n «run»(n)\nend\n", "def g(a, b)", "\n n = 1\nend\n"),
}


@pytest.mark.parametrize("path", SOURCES)
@pytest.mark.parametrize("order", [1, -1], ids=["after", "before"])
def test_a_broken_header_leaves_its_neighbour_alone(path, order):
    file, function, header, rest = SOURCES[path]

    def anchor(line):
        found = Marked(path, file % "\n".join([function, line + rest][::order])).anchor()
        return found.content, found.context, found.symbol

    opened = header[: header.index("(") + 1]
    for broken in (opened, opened + header[-1], header[:-1].rstrip(), header.replace("(", "((")):
        assert anchor(broken) == anchor(header), broken


def test_a_statement_under_a_broken_python_header_keeps_its_content():
    whole, broken = (
        Marked("a.py", f"def go(a, b){end}\n    «run»(a)\n").anchor() for end in (":", "")
    )
    assert (broken.content, broken.symbol) == (whole.content, whole.symbol)
    assert broken.context != whole.context
