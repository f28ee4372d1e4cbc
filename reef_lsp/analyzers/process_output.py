"""Reads what an analyzer printed, and words the error when that cannot be relied on."""

import json
import re
from typing import TypeVar

import msgspec

from reef_lsp.model.errors import ReefError
from reef_lsp.system import process

T = TypeVar("T")


_NOISE = re.compile(
    rb"\x1b\[[\d;]*m|^Traceback \(most recent call last\):(?:\r?\n[ \t].*)*|^ +at .*"
    rb"|^.{0,60}\s(?:DEBUG|INFO)\s.*",
    re.MULTILINE,
)


def printed(done: process.Completed) -> str:
    return b"\n".join((done.stdout, done.stderr)).decode(errors="replace")


def complaint(done: process.Completed) -> str:
    """What a process said of its failure, less colours and stack frames."""
    said = _NOISE.sub(b"", done.stderr.strip() or done.stdout[:4000])
    return process.Completed(done.code, b"", said).complaint


def failure(done: process.Completed) -> ReefError:
    return ReefError(f"it {done.ending}: {complaint(done) or 'no output'}")


def decoded(done: process.Completed, kind: type[T], data: bytes | None = None) -> T:
    """The JSON that a process printed, or `data` out of it."""
    data = done.stdout if data is None else data
    try:
        try:
            return msgspec.json.decode(data, type=kind)
        except (msgspec.DecodeError, UnicodeError):
            # Analyzers quote source text, with its invalid bytes and its halves of surrogate pairs.
            value = json.loads(data.decode(errors="replace"))
            mended = json.dumps(value, ensure_ascii=False).encode(errors="replace")
            return msgspec.json.decode(mended, type=kind)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        if not data.strip():
            raise unreadable(done, "it printed nothing") from error
        raise unreadable(done, f"its output is cut off or is not its JSON ({error})") from error


def unreadable(done: process.Completed, fault: str) -> ReefError:
    is_prose = not done.stdout.lstrip().startswith((b"{", b"["))
    said = complaint(done) if done.stderr.strip() or is_prose else ""
    return ReefError(f"it {done.ending}, and {fault}" + (said and f": {said}"))


def expect_findings(done: process.Completed, count: int) -> None:
    """For analyzers that exit with 1 both for findings and for trouble of their own."""
    if done.code and not count:
        raise unreadable(done, "reported nothing")
