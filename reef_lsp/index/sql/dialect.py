"""Tell from a series of migrations which database they are written for."""

import re
from collections.abc import Iterable
from enum import Enum, auto


class Dialect(Enum):
    POSTGRES = auto()
    SQLITE = auto()
    MYSQL = auto()


_PROSE = re.compile(r"--.*|^#.*|/\*(?s:.*?)(?:\*/|\Z)|'(?:[^'\\\n]|\\.)*'", re.MULTILINE)
_SIGNS = {
    Dialect.POSTGRES: r"::|\bas\s+\$\w*\$|\bdo\s+\$|\b(?:(?:big)?serial|jsonb|timestamptz|bytea"
    r"|plpgsql|row\s+level|create\s+(?:policy|extension))\b",
    Dialect.MYSQL: r"\bengine\s*=|\benum\s*\(\s*\)|\b(?:auto_increment|utf8mb4|unsigned|longtext"
    r"|rename\s+table|modify\s+column|drop\s+foreign)\b|^[ \t]*delimiter\s|\bmodify\s+`",
    Dialect.SQLITE: r"\b(?:autoincrement|pragma|without\s+rowid|virtual\s+table|nocase)\b"
    r"|\btable\s+\[",
}


def guess(scripts: Iterable[str]) -> Dialect:
    """The one with the most signs. Without any it is PostgreSQL, or MySQL if names have ticks."""
    code = "\n".join(_PROSE.sub(" ", script) for script in scripts).lower()
    votes = {dialect: len(re.findall(signs, code, re.M)) for dialect, signs in _SIGNS.items()}
    best = max(votes, key=votes.__getitem__)
    if votes[best]:
        return best
    return Dialect.MYSQL if "`" in code else Dialect.POSTGRES
