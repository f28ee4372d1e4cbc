import itertools

import pytest

from reef_lsp.model.decoding import decode, encoding_of

SAVED = [
    ("utf-8", "x = 'é€😀'\n"),
    ("utf-8", "\ufeffx = 'é'\n"),
    ("utf-8", ""),
    ("utf-8", "\ufeff"),
    ("utf-8", "# coding: latin-1\nx = 'é'\n"),
    ("utf-8", "<?xml version='1.0' encoding='koi8-r'?>é"),
    ("utf-8", "GIF89a = '\x1b[0m'\n"),
    *((f"utf-{bits}-{end}", "\ufeffx = 'é€😀'\r\n") for bits in (16, 32) for end in ("le", "be")),
    *((f"utf-{bits}-{end}", "x = 'é€😀'\r\n") for bits in (16, 32) for end in ("le", "be")),
    *(("cp1252", f"x = '{word}'\n") for word in ("©", "€", "año", "déjà vu", "“ß”")),
    ("cp1252", "# coding: no-such-thing\nx = 'é'\n"),
    ("cp1252", "# coding: utf-8\nx = 'é'\n"),
    ("cp1252", "# coding: hex\nx = 'é'\n"),
    ("cp1252", "# coding: unicode_escape\nx = 'é\\ud800'\n"),
    ("latin-1", "".join(map(chr, range(1, 256)))),
    ("koi8-r", "# coding: koi8-r\nя\n"),
    ("cp1251", "# Автор\r\n# -*- coding: cp1251 -*- я\r\n"),
    ("shift_jis", "#!/usr/bin/ruby\n# encoding: Shift_JIS\nx = '日本語'\n"),
]


@pytest.mark.parametrize(("encoding", "text"), SAVED)
def test_a_file_is_read_as_it_was_saved_and_written_back_the_same(encoding, text, caplog):
    data = text.encode(encoding)
    assert decode(data) == text.removeprefix("\ufeff")
    assert decode(data, keep_bom=True) == text
    assert text.encode(encoding_of(data)) == data
    assert not caplog.records


@pytest.mark.parametrize("elsewhere", ["привет, мир".encode("cp1251"), "日本語".encode("euc-jp")])
def test_a_line_reads_the_same_whatever_is_added_elsewhere(elsewhere):
    assert decode(b"x = 'caf\xe9'\n" + elsewhere * 50).startswith("x = 'café'\n")


def test_plain_text_is_what_detection_makes_of_it(monkeypatch):
    pieces = [b"a", b"\0", "é".encode(), b"\xe9", b"\xef\xbb\xbf", b"\xff\xfe", b"\xed\xa0\x80"]
    files = list(map(b"".join, itertools.product([b"", *pieces], repeat=4)))
    read = [decode(data, keep_bom=True) for data in files]
    monkeypatch.setattr("reef_lsp.model.decoding._plain", lambda data: None)
    assert read == [decode(data, keep_bom=True) for data in files]
