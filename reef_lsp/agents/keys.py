"""Text that looks like a key or a password, in a file of any kind."""

import math
import re
from collections import Counter
from collections.abc import Iterator

from reef_lsp.syntax.languages import language_name

_ISSUED = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        (?:AKIA|ASIA)[A-Z0-9]{16} | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{22,}
      | glpat-[\w-]{20,} | xox[abeprs]-[\w-]{10,} | [sr]k_(?:live|test)_[A-Za-z0-9]{10,}
      | sk-(?=[\w-]{,200}\d)(?=[\w-]{,200}[A-Za-z0-9]{16})[\w-]{20,} | AIza[\w-]{30,}
      | (?:npm|hf|whsec|gsk|shpat|dop_v1)_[A-Za-z0-9]{24,} | pypi-AgE[\w-]{40,}
      | SG\.[\w-]{16,}\.[\w-]{16,} | eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]{8,}
      | hooks\.slack\.com/services/[\w/]{20,}
    )""",
    re.VERBOSE,
)
_ARMOURED = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?:(?:\\[rn]|[\s\"'+,])+[A-Za-z0-9+/=]{16,})+)"
)
_IN_URL = re.compile(r"://[^/@\s:\"']{,100}:([^/@\s\"'{}$<>%*]{6,200})@")
_NAME = re.compile(
    r"passw(?:or)?d|passphrase|pwd|secret|token(?!iz)|credential|bearer|authorization"
    r"|(?:api|access|private|signing|auth|master|license|encryption)[ _-]?key"
    r"|(?<![a-z])(?:key|pass|auth)\b|(?-i:Key)\b",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"""(["'`])(?:Bearer |Basic |[Tt]oken )?([^\s"'`\\]{8,400})\1""")
_BARE = re.compile(r"""^[\s#-]*(?:export )?[\w.-]{1,80}\s*[:=]\s*([^\s"'`(\[{,;]{8,400})\s*$""")
_NO_VALUE = re.compile(
    r"[$%]\{|\{\w*\}|^[$<./~#^]|://|x{4}|\*{3}|example|placeholder|your|change.?me|^sha\d+-|\[|\("
    r"|\.[a-z]{2,4}$",
    re.IGNORECASE,
)
_DIGEST = re.compile(r"(?i)sha\d|hash|digest|integrity|checksum|base64,|alphabet|chars|\bid\b|h1:")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_JOINT = re.compile(r"""(["'])[ \t]*\+?[ \t]*\1(?=[^\s"',)\]}])""")
_LONGEST_LINE = 2000


def keys_in(text: str, path: str = "", *, unnamed: bool = False) -> Iterator[tuple[int, str]]:
    """Each with its line. With `unnamed`, also long random strings that nothing calls a key."""
    is_code = language_name(path) not in (None, "bash") or path.endswith(".diff")
    for found in _ARMOURED.finditer(text):
        number = text.count("\n", 0, found.start()) + 1
        yield from ((number, part) for part in re.findall(r"(?<!\\)[A-Za-z0-9+/=]{16,}", found[1]))
    above = ""
    for number, line in enumerate(text.split("\n"), 1):
        yield from ((number, key) for key in _ISSUED.findall(line))
        yield from ((number, key) for key in _IN_URL.findall(line) if _is_random(key, 6, 2))
        if len(line) <= _LONGEST_LINE:
            # A long value is put on a line of its own.
            before = (
                above if above.rstrip().endswith(("=", "(", ":", ",")) and _is_alone(line) else ""
            )
            yield from ((number, key) for key in _values(line, before[-200:], unnamed, is_code))
        above = line


def joined(text: str) -> str:
    """With `"ab" + "cd"` as `"abcd"`."""
    return _JOINT.sub("", text)


def _is_alone(line: str) -> bool:
    return bool(_QUOTED.fullmatch(line.strip(" \t,;)")))


def _values(line: str, above: str, unnamed: bool, is_code: bool) -> Iterator[str]:
    quoted = [(found.start(), found[2]) for found in _QUOTED.finditer(line)]
    bare = [(found.start(1), found[1]) for found in _BARE.finditer(line) if "." not in found[1]]
    for start, value in quoted if is_code else quoted + bare:  # in code, a bare word is a name
        names = [name.lower() for name in _NAME.findall(above + line[max(start - 80, 0) : start])]
        if any(name.startswith(("pass", "pwd", "secret")) for name in names):
            is_key = _is_random(value, 7, 2)
        elif names:
            is_key = _is_random(value, 12, 4) and (names != ["key"] or _is_random(value, 20, 8))
        else:
            is_key = unnamed and value.isalnum() and _is_random(value, 32, 14)
            is_key = (
                is_key and value not in (value.lower(), value.upper()) and _entropy(value) > 4.2
            )
            is_key = is_key and not _DIGEST.search(above + line) and "abcdef" not in value.lower()
        if is_key:
            yield value


def _is_random(value: str, shortest: int, pieces: int) -> bool:
    """Not words, as in `reset_password_v2`: it changes between letters and digits within one."""
    if len(value) < shortest or _NO_VALUE.search(value):
        return False
    runs = [run for run in re.findall(r"[A-Za-z0-9]{5,}", value) if not run.isdigit()]
    mixed = [
        run for run in runs if not run.isalpha() and not _NAME.fullmatch(run.rstrip("0123456789"))
    ]
    mixed = [
        run
        for run in mixed
        if not re.fullmatch(r"(?i)(?:oauth|sha|base|utf|[hr]s|pbkdf|argon)\d+[a-z]*", run)
    ]
    scrambled = [run for run in runs if run.isalpha() and len(run) < 2.5 * len(_PIECE.findall(run))]
    return sum(len(_PIECE.findall(run)) for run in (*mixed, *scrambled)) >= pieces


def _entropy(value: str) -> float:
    return -sum(n / len(value) * math.log2(n / len(value)) for n in Counter(value).values())
