"""Write to the terminal. Text from files, analyzers and users passes through `plain` first."""

import errno
import io
import os
import re
import sys
from collections.abc import Iterable
from typing import TextIO

import click
import msgspec

from reef_lsp.system import os_calls

FINE, NO, NO_ANSWER = 0, 1, 2

# Control characters, and those that reorder or break a line without being seen.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# CI runners obey these when they meet them in a log.
_LOG_COMMAND = re.compile(r"(^\s*:)(:)|(#)(#(?:vso)?\[)")


class _Owed:
    json = False  # a document has been asked for, and not yet written


owed = _Owed()


def plain(text: str) -> str:
    """On one line, and unable to steer a terminal or a CI runner."""
    if not text.isprintable():
        text = _UNSAFE.sub(lambda found: " " if found[0] in "\t\n\r" else "\ufffd", text)
    if "::" in text or "##" in text:
        return _LOG_COMMAND.sub(lambda found: "\\".join(filter(None, found.groups())), text)
    return text


class Paint:
    """Colours text for one stream, if that is a terminal."""

    def __init__(self, stream: TextIO) -> None:
        forced = os.environ.get("FORCE_COLOR")
        self._is_on = not os.environ.get("NO_COLOR") and bool(
            forced or os_calls.is_terminal(stream)
        )

    def __call__(self, text: str, colour: str | None = None, *, bold: bool = False) -> str:
        if not self._is_on:
            return text
        return click.style(
            text, fg=colour, bold=bold or None, dim=(colour is None and not bold) or None
        )


def use_utf8_on_windows() -> None:
    """A pipe there gets a code page, in which most of the world's file names come out as `?`."""
    if sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING"):
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)


def say(*lines: str) -> None:
    write_lines(map(plain, lines))


def write_lines(lines: Iterable[str]) -> None:
    """For lines whose foreign parts are `plain` already."""
    text = "\n".join([*lines, ""])
    write(text.encode(sys.stdout.encoding or "utf-8", "replace"))


def write_json(document: object) -> None:
    data, owed.json = msgspec.json.encode(document), False
    if sys.stdout.isatty():
        # JSON escapes only the first 32 control characters by itself.
        text = msgspec.json.format(data.decode())
        data = _UNSAFE.sub(lambda c: c[0] if c[0] == "\n" else f"\\u{ord(c[0]):04x}", text).encode()
    write(data + b"\n")


def write(data: bytes) -> None:
    """A reader that has left, such as `head`, must not change the exit code."""
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows's word for it
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def flush() -> None:
    write(b"")


def aside(line: str) -> None:
    """On stderr, where stdout has to hold only what `reef replay` can print again."""
    sys.stderr.write(f"{plain(line)}\n")


def error(cause: str, remedy: str = "") -> None:
    _complain("error", "red", cause, remedy)


def write_owed_error(cause: str, remedy: str) -> None:
    """For an error that ends the command. It has no `findings`, so it cannot pass for clean."""
    if owed.json:
        write_json({"error": {"cause": plain(cause), "remedy": plain(remedy)}})


def warn(cause: str, remedy: str = "") -> None:
    _complain("warning", "yellow", cause, remedy)


def is_interactive() -> bool:
    return sys.stdin is not None and os_calls.is_terminal(sys.stdin)


def _complain(label: str, colour: str, cause: str, remedy: str) -> None:
    label = Paint(sys.stderr)(f"{label}:", colour, bold=True)
    sys.stderr.write(f"{label} {plain(cause)}\n" + (f"  {plain(remedy)}\n" if remedy else ""))
    sys.stderr.flush()
