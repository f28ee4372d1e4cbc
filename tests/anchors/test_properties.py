"""Seeded: an edit that keeps the meaning keeps the content, and any other changes it."""

import ast
import random
import re

import pytest

from reef_lsp.anchors.document import open_document
from reef_lsp.files.text import Text
from reef_lsp.model.report import Span
from tests.anchors.cases import CASES, Marked

SAMPLES = {case.group: case.before for case in CASES if case.title == "reformatting"}
OPERATORS = ["+", "-", "*", "**", "|", "^", "&", "<<", "<", "==", "in", "not in"]
FORMS = [f"@ {operator} @" for operator in OPERATORS]
FORMS += [
    "-@",
    "not @",
    "await @",
    "@ if @ else @",
    "lambda: @",
    "@.a",
    "a[@]",
    "@()",
    "@,",
    "[*@]",
]
FORMS += ["@, @", "a := @", "f(@)", "@ and @", "@ for a in a"]


def statement_digest(code):
    return open_document("a.py", Text(code)).site(Span(1, 1, 1, 2)).anchor.statement


def expression(rng, depth):
    if not depth:
        return "a"
    text = re.sub("@", lambda _: expression(rng, rng.randrange(depth)), rng.choice(FORMS))
    return f"({text})" if rng.random() < 0.5 else text


def test_python_that_means_something_else_has_another_digest():
    rng, meanings = random.Random(1), {}
    for _ in range(4000):
        code = f"x = {expression(rng, 2)}"
        if code.count(" and ") > 1:
            continue  # `(a and a) and a` is another tree to Python, with the same meaning
        try:
            meaning = ast.dump(ast.parse(code))
        except SyntaxError:
            continue
        assert meanings.setdefault(statement_digest(code), (meaning, code))[0] == meaning
    assert len(meanings) > 500


@pytest.mark.parametrize("language", SAMPLES)
def test_spaces_and_line_breaks_after_commas_keep_the_anchor(language):
    file, rng = SAMPLES[language], random.Random(2)
    gaps = [" ", "   ", "\t"] if language in ("bash", "ruby") else [" ", "\t", "\n", "\n\n   "]
    for _ in range(20):
        edited = re.sub(r"(?<=,) |(?<=») (?=-)", lambda _: rng.choice(gaps), file.marked)
        assert Marked(file.path, edited + "\n" * rng.randrange(3)).anchor() == file.anchor()


@pytest.mark.parametrize("language", SAMPLES)
def test_any_changed_word_on_the_flagged_line_changes_the_content(language):
    file = SAMPLES[language]
    start = file.marked.rfind("\n", 0, file.marked.index("«"))
    words = list(re.compile(r"\w+").finditer(file.marked, start, file.marked.find("\n", start + 1)))
    assert words
    for word in words:
        edited = f"{file.marked[: word.end()]}1{file.marked[word.end() :]}"
        assert Marked(file.path, edited).anchor().content != file.anchor().content, edited


@pytest.mark.parametrize("language", SAMPLES)
def test_damaged_text_is_anchored_and_relocated_anywhere(language):
    file, rng = SAMPLES[language], random.Random(3)
    whole = file.open()
    for _ in range(40):
        at, length = rng.randrange(len(file.content)), rng.randrange(6)
        damage = rng.choice(["", "(", "}", '"', "`", "\n", "#", "/*", "\\", "é", ",", "<"])
        text = Text(file.content[:at] + damage + file.content[at + length :])
        document = open_document(file.path, text)
        for line in range(1, len(text.lines) + 1):
            span = Span(line, rng.randint(1, 30), line + rng.randrange(2), rng.randint(1, 40))
            anchor = document.site(span).anchor
            assert document.has_symbol(anchor.symbol)
            assert all(found.line >= 1 for found in whole.relocate(document, span))
            if text.content.strip():
                assert document.look_alikes({anchor.statement})
