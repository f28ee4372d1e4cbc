import random

import pytest

from reef_lsp.files.line_map import LineMap
from reef_lsp.files.text import Text, Unit
from reef_lsp.model.report import Span

CODECS = {
    Unit.BYTES: ("utf-8", 1),
    Unit.UTF16: ("utf-16-le", 2),
    Unit.CODE_POINTS: ("utf-32-le", 4),
}


@pytest.mark.parametrize("unit", Unit)
def test_columns_convert_as_the_codecs_count(unit):
    rng, (codec, size) = random.Random(1), CODECS[unit]
    for _ in range(200):
        line = "".join(rng.choices("a é中😀\t\f\u2028", k=rng.randint(0, 12)))
        text = Text(f"first\r\n{line}\rlast")
        for column in range(1, len(line) + 2):
            offset = len(line[: column - 1].encode(codec)) // size
            assert text.offset(2, column, unit) == offset
            assert text.column(2, offset, unit) == column
            assert text.position_at(text.byte_at(2, column)) == (2, column)


def test_a_position_inside_a_character_or_past_the_end_moves_back():
    text = Text("a😀b")
    assert text.column(1, 2, Unit.UTF16) == text.column(1, 3, Unit.BYTES) == 2
    assert text.column(1, 99, Unit.BYTES) == 4
    assert text.column(9, 5, Unit.UTF16) == 1


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_file_reads_the_same_in_any_encoding(encoding):
    assert Text.decode("name = 'café'\r\n".encode(encoding)).content == "name = 'café'\n"


def test_a_declared_encoding_is_honoured():
    assert Text.decode("# coding: koi8-r\nя\n".encode("koi8-r")).line(2) == "я"


def test_a_line_map_only_pairs_equal_lines_and_keeps_their_order():
    rng = random.Random(1)
    for _ in range(200):
        before = [rng.choice(["", "pass", f"line {n}"]) for n in range(rng.randint(1, 30))]
        now = [line for line in before if rng.random() < 0.9] or [""]
        now.insert(rng.randint(0, len(now)), "new")
        lines = LineMap(before, now)
        spans = {n: lines.span(Span(n, 1, n, 1)) for n in range(1, len(before) + 1)}
        moved = {n: span.line for n, span in spans.items() if span}
        assert all(before[old - 1] == now[new - 1] for old, new in moved.items())
        assert list(moved.values()) == sorted(set(moved.values()))
        assert all(1 <= lines.nearest_span(Span(n, 1, n, 9)).line <= len(now) for n in spans)


def test_a_changed_line_is_found_between_its_neighbours():
    lines = LineMap(["a", "b", "c"], ["x", "y", "a", "B", "c"])
    assert lines.span(Span(2, 1, 2, 2)) is None
    assert lines.nearest_span(Span(2, 1, 2, 2)) == Span(4, 1, 4, 2)
    assert lines.span(Span(3, 1, 3, 2)) == Span(5, 1, 5, 2)


@pytest.mark.parametrize("unit", CODECS)
def test_a_very_long_line_is_measured_like_a_short_one(unit):
    line, (codec, size) = "aé😀" * 2048, CODECS[unit]
    text = Text(f"\n{line}\n")
    for index in (0, 1, 2047, 2048, 2049, 4096, 6143, 6144, 9000):
        units = len(line[:index].encode(codec)) // size
        assert text.offset(2, index + 1, unit) == units
        assert text.column(2, units, unit) == min(index, len(line)) + 1
