"""Which texts the parser gives up on. The same ones must be refused on every machine."""

import gc
from contextlib import nullcontext
from importlib.metadata import version

import pytest

from reef_lsp.syntax.bounded import TOO_BIG, TOO_DEEP, TOO_SLOW, OverLimit
from reef_lsp.syntax.grammar import load
from reef_lsp.syntax.repair import parse


def test_the_structures_in_parser_state_were_compared_with_this_release():
    assert version("tree-sitter") == "0.27.0"


def stars(count, ending=b"a\n"):
    return b"import os\nx = " + b"a/*" * count + ending


@pytest.mark.parametrize(
    ("source", "cause"),
    [(stars(600), TOO_BIG), (b"(" * 300_000, TOO_DEEP), (b"x\n" + b"#\n" * 15_000, TOO_SLOW)],
    ids=["forks", "depth", "reading ahead"],
)
def test_a_text_is_refused_for_its_cause_each_time(source, cause):
    for _ in range(2):
        with pytest.raises(OverLimit, match=cause):
            parse(load("python"), source)


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", stars(300)),
        ("python", stars(3000, b"a\ny = 1\n")),
        ("python", b"x = " + b"(" * 20_000 + b")" * 20_000),
        ("python", b"x = 1\n" + b"# a comment\n" * 2000),
        # The grammar leaves each of these pipelines undecided until the end of the file.
        ("bash", b"f() { :; }\ncat a | sort | uniq\necho a b\n" * 500),
    ],
    ids=["few forks", "forks that end", "deep", "comments", "pipelines"],
)
def test_a_large_stack_alone_is_no_cause(language, source):
    assert not parse(load(language), source).has_errors


@pytest.mark.parametrize("is_collecting", [True, False])
def test_only_the_time_of_a_garbage_collection_is_forgiven(monkeypatch, is_collecting):
    readings = []

    def clock():
        readings.append(0)
        if len(readings) == 2 and is_collecting:
            gc.collect(1)
        return 0 if len(readings) < 2 else 1000

    monkeypatch.setattr("reef_lsp.syntax.bounded.thread_time", clock)
    gc.collect(1)  # so that none is due
    with nullcontext() if is_collecting else pytest.raises(OverLimit, match=TOO_SLOW):
        parse(load("python"), b"x = 1\n" * 1000)


def test_a_keystroke_is_refused_as_the_saved_file_would_be():
    grammar, sound = load("python"), b"import os\nx = (" + b"a/*" * 1000 + b"a)\ny = 1\nz = 2\n"
    assert not parse(grammar, sound, being_typed=True).has_errors
    for being_typed in (True, False):
        with pytest.raises(OverLimit, match=TOO_BIG):
            parse(grammar, sound.replace(b"z = 2", b"z = " + b"a/*" * 1000 + b"a"), being_typed)
