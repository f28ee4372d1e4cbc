"""Commands as text: what a user wrote in settings, and what Reef prints for one to paste."""

import re
import shlex
import sys
from collections.abc import Iterable

_WINDOWS = sys.platform == "win32"
_PLAIN = re.compile(r"[\w+=:./\\-]+")
_ACTIVE_IN_QUOTES = re.compile(r'["$`%!\u201c-\u201e]')


def split(text: str, windows: bool = _WINDOWS) -> list[str]:
    """As a POSIX shell would, but that on Windows a backslash is itself. Raises ValueError."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", "" if windows else "\\"
    return list(lexer)


def operators(text: str, windows: bool = _WINDOWS) -> set[str]:
    """The words that only a shell would act on."""
    quoted = r"""'[^']*'|"[^"]*\"""" if windows else r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\""""
    bare = re.sub(quoted, "_", text, flags=re.DOTALL)
    return {"&&", "||", "|", ";", ">", ">>", "<", "&"} & set(bare.split())


def join(words: Iterable[str], windows: bool = _WINDOWS) -> str:
    """On Windows for both cmd.exe and PowerShell where that can be done, else for PowerShell."""
    return " ".join(map(_quoted_for_windows if windows else shlex.quote, words))


def _quoted_for_windows(word: str) -> str:
    if _PLAIN.fullmatch(word):
        return word
    if _ACTIVE_IN_QUOTES.search(word) or word.endswith("\\"):
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
    return f'"{word}"'
