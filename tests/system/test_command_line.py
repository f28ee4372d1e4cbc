import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reef_lsp.system.command_line import join, operators, split


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (r".venv\Scripts\python.exe tests\a.py", [r".venv\Scripts\python.exe", r"tests\a.py"]),
        (
            r'"C:\Program Files\x.exe" "\\host\a b\" #1',
            [r"C:\Program Files\x.exe", "\\\\host\\a b\\", "#1"],
        ),
        ("""pytest -k 'a and "b"' --x="c d" ''""", ["pytest", "-k", 'a and "b"', "--x=c d", ""]),
    ],
)
def test_on_windows_a_backslash_is_itself(text, words):
    assert split(text, windows=True) == words


def test_an_operator_counts_unless_it_is_quoted():
    assert operators(r'a "b\" && c " | "', windows=True) == {"&&"}
    assert operators(r'a "b\" && c" \| d > e', windows=False) == {">"}


def test_what_is_printed_for_windows_has_nothing_that_its_shells_expand():
    words = ["reef", r"C:\a\b", r"C:\a b", "ruff>=1", "a,b", "", "$x", "%x%'s", "a b\\"]
    assert (
        join(words, windows=True)
        == r"""reef C:\a\b "C:\a b" "ruff>=1" "a,b" "" '$x' '%x%''s' 'a b\'"""
    )


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("a \\'\"#$\n", max_size=5), max_size=3))
def test_elsewhere_it_is_the_shells_way(words):
    text = join(words, windows=False)
    assert split(text, windows=False) == shlex.split(text) == words
