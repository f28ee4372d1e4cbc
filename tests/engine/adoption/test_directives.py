"""Reading suppression comments, and taking them out."""

import pytest

from reef_lsp.analyzers.suppressions import CommentReader
from reef_lsp.anchors.document import open_document
from reef_lsp.engine.adoption.uncommenting import without
from reef_lsp.files.text import Text
from reef_lsp.settings.schema import Settings


def read(path, data):
    return CommentReader(Settings()).directives_in(path, open_document(path, Text.decode(data)))


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("# noqa", [("ruff", "", "")]),
        ("#NoQA:E501,F401 W291", [("ruff", "E501 F401 W291", "")]),
        ("# noqa E501", [("ruff", "", "")]),
        ("# noqa: S602 -- see #12", [("ruff", "S602", "see #12")]),
        ("# noqa: F401  # for its side effects", [("ruff", "F401", "for its side effects")]),
        ("# the width  # noqa: E501", [("ruff", "E501", "")]),
        ("# noqa: F401  # pragma: no cover", [("ruff", "F401", "")]),
        ("# noqa: F401  # TODO: remove", [("ruff", "F401", "")]),
        ("# type: ignore[a-b, c]  # noqa  # why", [("mypy", "a-b c", "why"), ("ruff", "", "why")]),
        ("# ruff: ignore[F401] kept", [("ruff", "F401", "kept")]),
        ("# nosec B602, B607 a constant", [("bandit", "B602 B607", "a constant")]),
        ("# nosec: assert_used", [("bandit", "assert_used", "")]),
        ("# nosemgrep: a.b-c, d - checked", [("semgrep", "a.b-c d", "checked")]),
        ("# pyright: ignore[reportX]", [("pyright", "reportX", "")]),
        ("# noqaa, nosecurity, and do not write noqa", []),
        ('+ "# noqa"', []),
    ],
)
def test_python_comments(comment, expected):
    found = read("a.py", f"x = 1  {comment}\n".encode())
    assert [(d.source, " ".join(d.codes), d.reason) for d in found] == expected


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "x = 1  # noqa\n", "x = 1\n"),
        ("a.py", "x = 1  # noqa: E501 - a URL", "x = 1  # a URL"),
        ("a.py", "x = 1  # wide  # noqa: E501  # fmt: skip\n", "x = 1  # wide  # fmt: skip\n"),
        ("a.py", "x = 1  # type: ignore[misc]  # noqa  # why\n", "x = 1  # why\n"),
        ("a.py", "x = 1  # type: int  # noqa\n", "x = 1  # type: int\n"),
        ("a.py", "# ruff: noqa: F401\r\nx = 1\n# ruff: noqa\ry = 2\r\n", "x = 1\ny = 2\r\n"),
        ("a.py", "x = 1\n# ruff: noqa", "x = 1\n"),
        ("a.js", "f(); // eslint-disable-line a, @b/c -- why\n", "f(); // why\n"),
        ("a.js", "  // eslint-disable-next-line\n  f();\n", "  f();\n"),
        ("a.js", "/* eslint-disable a,\n   b */\nf();\n/* eslint-enable */\n", "f();\n"),
        ("a.js", "/* eslint-disable a -- one\r\n two */\nf();\n", "/* one\r\n two */\nf();\n"),
        ("a.js", "let/* eslint-disable-line */x; // nosemgrep\n", "let x;\n"),
        ("a.vue", "<script>\nf(); // eslint-disable-line\n</script>", "<script>\nf();\n</script>"),
        ("a.vue", "<p>\n<!-- nosemgrep -->\n</p><!-- nosem - why -->", "<p>\n</p><!-- why -->"),
        ("a.yml", "a: | # nosem\n  # nosem\nb: ' # nosem'", "a: |\n  # nosem\nb: ' # nosem'"),
        ("a.tf", 'a = "# nosem" // nosem\n', 'a = "# nosem"\n'),
        ("a.sql", "select '-- nosem' -- nosem\n", "select '-- nosem'\n"),
        ("a.md", "`<!-- nosem -->` <!-- nosem -->\n", "`<!-- nosem -->`\n"),
        ("a.md", "~~~\n<!-- nosem -->\n~~~\n<!-- nosem -->\n", "~~~\n<!-- nosem -->\n~~~\n"),
        ("a.jsx", "<a>\n  {/* eslint-disable-next-line b */}\n</a>;\n", "<a>\n</a>;\n"),
    ],
)
def test_removal_keeps_the_other_words(path, before, after):
    data = before.encode()
    assert without(data, dict.fromkeys(read(path, data), ())).decode() == after


@pytest.mark.parametrize(
    ("before", "kept", "after"),
    [
        ("noqa:F401,X1 X2  # why", ["X1", "X2"], "noqa:X1, X2  # why"),
        ("type: ignore[type, misc]", ["misc"], "type: ignore[misc]"),
        ("nosemgrep: no, other", ["other"], "nosemgrep: other"),
    ],
)
def test_a_directive_can_keep_some_rules(before, kept, after):
    data = f"x = 1  # {before}\n".encode()
    assert without(data, {read("a.py", data)[0]: kept}).decode() == f"x = 1  # {after}\n"


@pytest.mark.parametrize(
    ("encoding", "head"),
    [
        ("utf-8", "\ufeff"),
        ("utf-16-le", "\ufeff"),
        ("cp1252", ""),
        ("koi8-r", "# coding: koi8-r\n"),
    ],
)
def test_removal_keeps_the_encoding(encoding, head):
    data = f"{head}x = '©'  # noqa\r\n".encode(encoding)
    result = without(data, dict.fromkeys(read("a.py", data), ()))
    assert result == f"{head}x = '©'\r\n".encode(encoding)
