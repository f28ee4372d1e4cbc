"""Good samples made bad: by their structure, and by their bytes."""

import copy
import json
import re

_DEEP = "<deep>"  # stands for nesting that Python's own JSON writer could not produce
_TEXTS = [
    *("", " ", ".", "..", "/", "../../x", "/no/such", "a.py/x", "a" * 300, "a/" * 3000, "\\", "-x"),
    *("\0", "a\0b", "\n", "a\rb", "\x1b[2J", "\u2028", "\ud800", "\udcff", "é😀", "İ", "\\xff"),
    *("*", "**", "!", "[", "[z-a]", "(", "{", "{a,b}" * 30, "{0}", "%s", "$$$", "'", '"', "~x"),
    *("0", "-1", "²", "9" * 5000, "0000-00-00", "9999-12-31", "0001-01-01T00:00:00+23:59"),
    *("file:///", "http://[", "f" * 64, "null"),
]
_NUMBERS = [0, -1, 1, 2, 10**6, 2**31, -(2**31), 2**53 - 1, 2**63 - 1, 2**63, -(2**63), 10**30]
_OTHERS = [None, True, False, 0.5, 1e308, float("nan"), [], [[]], [None], [""], {}, {"": {}}, _DEEP]
_PIECES = [
    *(b"\0", b"\xff", b"\xef\xbb\xbf", b"\xed\xa0\x80", b"\r", b"\n", b"\t", b'"', b"\\", b","),
    *(b"\\ud800", b"\\u0000", b"9" * 5000, b"-", b"1e999", b"[" * 5000, b'{"a":' * 5000, b"}"),
    *(b"<<<<<<< HEAD\n", b"# coding: utf-7\n+2AA-\xff", b"# coding: unicode_escape\n\xff\\ud800"),
]


def mangled(data, chance):
    """With a few bytes changed, added, dropped, repeated or cut off; or nothing but noise."""
    if chance.random() < 0.03:
        return chance.randbytes(chance.choice([0, 1, 2, 50]))
    for _ in range(chance.choice([1, 1, 2, 4])):
        start = chance.randrange(len(data) + 1) if chance.random() < 0.95 else 0
        head, end = data[:start], start + chance.choice([1, 2, 10, 100])
        numbers = list(re.finditer(rb"\d+", data)) or [re.match(b"", data)]
        number = chance.choice(numbers)
        data = chance.choice(
            [
                head,
                head + data[end:],
                data[:end] + data[start:],
                head + chance.randbytes(1) + data[start + 1 :],
                head + chance.choice(_PIECES) + data[start:],
                data[: number.start()] + _digits(chance) + data[number.end() :],
            ]
        )
    return data


def reshaped(document, chance):
    """A copy in which a few values were replaced, moved, repeated, renamed or dropped."""
    holder = [copy.deepcopy(document)]
    for _ in range(chance.choice([1, 1, 2, 3])):
        slots = list(_slots(holder))
        (parent, key), (other, other_key) = chance.choice(slots), chance.choice(slots)
        change = chance.random() if parent is not holder else 0
        if change < 0.7:
            parent[key] = _odd(parent[key], chance)
        elif change < 0.8:
            parent[key] = copy.deepcopy(other[other_key])
        elif change < 0.9:
            del parent[key]
        elif isinstance(parent, list):
            parent.append(copy.deepcopy(parent[key]))
        else:
            parent[chance.choice(_TEXTS)] = parent.pop(key)
    return holder[0]


def as_json(document):
    return _deepened(json.dumps(document))


def as_toml(document):
    pairs = document.items() if isinstance(document, dict) else [("x", document)]
    return _deepened("".join(f"{_toml(key)} = {_toml(value)}\n" for key, value in pairs))


def spoiled(document, chance, write=as_json):
    """Mostly by structure, since few changes of bytes get past a decoder."""
    if chance.random() < 0.75:
        return write(reshaped(document, chance))
    return mangled(write(document), chance)


def spoiled_lines(data, chance):
    """Of JSON, of JSON Lines, or of any other text."""
    try:
        return spoiled(json.loads(data), chance)
    except ValueError:
        lines = data.splitlines(keepends=True) or [b""]
    index = chance.randrange(len(lines))
    try:
        lines[index] = spoiled(json.loads(lines[index]), chance) + b"\n"
    except ValueError:
        return mangled(data, chance)
    return b"".join(lines)


def _slots(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _slots(value[key])


def _odd(value, chance):
    if isinstance(value, str) and chance.random() < 0.9:
        return chance.choice(["", "", value]) + chance.choice(_TEXTS)
    if type(value) is int and chance.random() < 0.9:
        return chance.choice(_NUMBERS)
    return copy.deepcopy(chance.choice(chance.choice([_OTHERS, _OTHERS, _TEXTS, _NUMBERS])))


def _digits(chance):
    return chance.choice([b"9" * 5000, *(b"%d" % number for number in _NUMBERS)])


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if value is None:
        return "1979-05-27"  # TOML has no null, and JSON no date
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def _deepened(text):
    return text.replace(f'"{_DEEP}"', "[" * 5000 + "]" * 5000).encode(errors="surrogatepass")
