"""Bytes to a typed log, or an error that gives the place."""

import contextlib
import re
from itertools import accumulate

import msgspec

from reef_lsp.analyzers.sarif.schema import SarifLog, Versioned
from reef_lsp.model.decoding import decode
from reef_lsp.model.errors import ReefError

MAX_DEPTH = 200

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_BRACKETS_AS_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_QUOTING_ESCAPE = re.compile(rb'\\[\\"]')
_STRING = re.compile(rb'"[^"]*"?')
_SUSPECT_ESCAPE = re.compile(rb"\\u(?:[dD][89a-fA-F]|0000)")
# An escaped backslash and a surrogate pair are matched too, so that neither is taken apart.
_HARMFUL_ESCAPE = re.compile(
    rb"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u(?:[dD][89a-fA-F][0-9a-fA-F]{2}|0000))"
)
_MALFORMED = re.compile(r"JSON is malformed: (.*) \(byte (\d+)\)")
_REMEDY = "Check that it is a whole SARIF 2.1.0 log, with no other output mixed into it."


def parse(data: bytes, name: str) -> SarifLog:
    data = decode(data).encode("utf-8", "replace")
    if not data or data.isspace():
        raise ReefError(f"{name} is empty", "The tool that should have written it may have failed.")
    if _is_too_deep(data):
        raise ReefError(f"{name} is nested more than {MAX_DEPTH} deep, which is the limit")
    if _SUSPECT_ESCAPE.search(data):
        # Lone surrogates and NULs cannot be stored or printed. The replacement is as long.
        data = _HARMFUL_ESCAPE.sub(lambda match: rb"\ufffd" if match[1] else match[0], data)
    try:
        log = _decoded(data)
    except msgspec.ValidationError as error:
        with contextlib.suppress(msgspec.DecodeError):
            _check_version(msgspec.json.decode(data, type=Versioned).version, name)
        cause = str(error) if " - at `$" in str(error) else f"{error} - at `$`"
        raise ReefError(f"{name} is not valid SARIF: {cause}", _REMEDY) from None
    except msgspec.DecodeError as error:
        raise ReefError(f"{name} is not valid JSON: {_place(error, data)}", _REMEDY) from None
    _check_version(log.version, name)
    return log


def _decoded(data: bytes) -> SarifLog:
    try:
        return msgspec.json.decode(data, type=SarifLog)
    except msgspec.ValidationError as error:
        if "got `float`" not in str(error):
            raise
    # To JSON Schema, 3.0 is an integer, and some languages write every number so.
    return msgspec.convert(msgspec.json.Decoder(float_hook=_number).decode(data), SarifLog)


def _number(digits: str) -> int | float:
    number = float(digits)
    return int(number) if number.is_integer() else number


def _is_too_deep(data: bytes) -> bool:
    """Works on whole buffers: a loop over the bytes would take longer than decoding them."""
    unescaped = _QUOTING_ESCAPE.sub(b"", data)
    structure = unescaped.translate(_BRACKETS_AS_STEPS, _NOT_STRUCTURE).replace(b'""', b"")
    steps = _STRING.sub(b"", structure)
    if b"\x01" * (MAX_DEPTH + 1) in steps:
        return True
    return max(accumulate(memoryview(steps).cast("b")), default=0) > MAX_DEPTH


def _check_version(version: str | None, name: str) -> None:
    if version is not None and not version.startswith("2.1"):
        raise ReefError(
            f"{name} has version {version[:40]!r} at `$.version`, and Reef reads SARIF 2.1.0",
            "Ask the tool for that version; for .NET, use `-p:ErrorLog=log.sarif%2Cversion=2.1`.",
        )


def _place(error: msgspec.DecodeError, data: bytes) -> str:
    malformed = _MALFORMED.match(str(error))
    cause, offset = (malformed[1], int(malformed[2])) if malformed else ("it is cut off", len(data))
    line_start = data.rfind(b"\n", 0, offset) + 1
    line = data.count(b"\n", 0, offset) + 1
    column = len(data[line_start:offset].decode(errors="replace")) + 1
    return f"{cause} at line {line}, column {column}"
