"""JSON with one meaning: canonical when written (RFC 8785), and unambiguous when read."""

import json
import math
import re
from typing import Any, NoReturn

import msgspec

MAX_DEPTH = 200
_MAX_SAFE_INTEGER = 2**53 - 1
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")

_encode_sorted = msgspec.json.Encoder(order="sorted").encode


class EvidenceError(ValueError):
    """Says what is wrong with a value, a record or a link."""


def canonical(value: object) -> bytes:
    """The RFC 8785 form of a JSON value."""
    return canonical_at(value, depth=0)


def canonical_at(value: Any, depth: int) -> bytes:
    """The same, for a value that will lie inside `depth` arrays and objects."""
    try:
        if _is_plain((value,), depth):
            return _encode_sorted(value)
        import rfc8785  # most commands never meet a value that needs it

        return rfc8785.dumps(value)
    except EvidenceError:
        raise
    except UnicodeError:
        raise EvidenceError("a string holds a lone surrogate") from None
    except ValueError as error:
        raise EvidenceError(f"a value has no canonical JSON form: {error}") from None


def _is_plain(values: Any, depth: int) -> bool:
    """Does msgspec write all of these as RFC 8785 does? Also enforces the limit on nesting.

    The two differ in how they spell floats, and in the order of keys beyond the Basic
    Multilingual Plane, which RFC 8785 sorts as UTF-16.
    """
    if depth > MAX_DEPTH:
        raise EvidenceError(f"the JSON is nested more than {MAX_DEPTH} deep")
    plain = True
    for value in values:
        kind = type(value)
        if kind is str or kind is bool or value is None:
            continue
        if kind is int:
            plain &= -_MAX_SAFE_INTEGER <= value <= _MAX_SAFE_INTEGER
        elif isinstance(value, dict):
            plain &= (
                _is_plain(value.values(), depth + 1) and kind is dict and _has_ascii_keys(value)
            )
        elif isinstance(value, (list, tuple)):
            plain &= _is_plain(value, depth + 1) and (kind is list or kind is tuple)
        else:
            plain = False
    return plain


def _has_ascii_keys(value: dict[Any, Any]) -> bool:
    for key in value:  # noqa: SIM110 (a generator takes twice as long)
        if type(key) is not str or not key.isascii():
            return False
    return True


def loads(data: bytes | str) -> Any:
    """Reads JSON, and refuses whatever two readers could understand differently.

    Whole numbers from 2^53 come back as floats, which is what they are to RFC 8785.
    """
    text = data if isinstance(data, str) else to_text(data)
    try:
        value = _strict.decode(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise EvidenceError(f"not valid JSON at {place}: {error.msg}") from None
    except RecursionError:
        raise EvidenceError(f"the JSON is nested more than {MAX_DEPTH} deep") from None
    may_be_deep = text.count("{") + text.count("[") > MAX_DEPTH
    may_hold_surrogate = (text is data and not text.isascii()) or _SURROGATE_ESCAPE.search(text)
    if may_be_deep or may_hold_surrogate:
        canonical(value)  # refuses both
    return value


def to_text(data: bytes) -> str:
    """UTF-8, or the UTF-16 that a redirection in PowerShell writes."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise EvidenceError(f"not valid {error.encoding} at byte {error.start}") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise EvidenceError(f"the key {key!r} appears twice in one object")
            seen.add(key)
    return value


def _float(digits: str) -> float:
    number = float(digits)
    if math.isinf(number):
        raise EvidenceError(f"the number {digits[:40]} is too large")
    return number


def _integer(digits: str) -> int | float:
    if len(digits) < 16:
        return int(digits)
    number = _float(digits)
    if abs(number) <= _MAX_SAFE_INTEGER:
        return int(digits)
    # Otherwise the last digits could be edited without changing any hash.
    if int(digits) != number and canonical(number) != digits.encode():
        raise EvidenceError(f"the number {digits[:40]} has more digits than JSON can hold")
    return number


def _constant(name: str) -> NoReturn:
    raise EvidenceError(f"{name} is not a JSON number")


_strict = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=_float, parse_int=_integer, parse_constant=_constant
)
