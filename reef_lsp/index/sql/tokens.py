"""Cut a script into statements of words. The only module that loads sqlglot.

Its parser gives up on policies, row-level security and much of ALTER TABLE, and logs when it
does. So only its tokenizer is used, and one grammar for all three dialects is read from that.
"""

from collections.abc import Iterator
from functools import cache, lru_cache

from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType
from sqlglot.tokens import Tokenizer

from reef_lsp.index.sql.cursor import Kind, Word
from reef_lsp.index.sql.dialect import Dialect

_ROUTINES = {"FUNCTION", "PROCEDURE", "TRIGGER", "EVENT"}
_NOT_COUNTED = {"IF", "LOOP", "WHILE", "REPEAT"}  # their END closes no BEGIN or CASE
_MOST_RESTARTS = 20  # each reads the rest of the script again

Statement = tuple[Word, ...]


@lru_cache(maxsize=512)
def statements(script: str, dialect: Dialect, offset: int = 0) -> tuple[Statement, ...]:
    """`offset` is where the script starts in its file. What cannot be cut up is a BROKEN word."""
    return tuple(_split(list(_words(script, dialect, offset))))


@cache
def _tokenizer(dialect: Dialect) -> type[Tokenizer]:
    # No keywords, so that none are merged, and no commands, whose tail would become one string.
    rules: dict[str, object] = {"KEYWORDS": {}, "COMMANDS": set(), "VAR_SINGLE_TOKENS": {"$"}}
    if dialect is Dialect.POSTGRES:
        rules |= {
            "SINGLE_TOKENS": {**Tokenizer.SINGLE_TOKENS, "$": TokenType.HEREDOC_STRING},
            "BYTE_STRINGS": [("e'", "'"), ("E'", "'")],
            "BYTE_STRING_ESCAPES": ["'", "\\"],
            "HEREDOC_STRINGS": ["$"],
            "HEREDOC_TAG_IS_IDENTIFIER": True,
            "IDENTIFIERS": ['"', "`"],
        }
    elif dialect is Dialect.MYSQL:
        rules |= {
            "COMMENTS": ["--", "#", ("/*", "*/")],
            "STRING_ESCAPES": ["'", "\\"],
            "IDENTIFIERS": ["`", '"'],
            "NESTED_COMMENTS": False,
        }
    else:
        rules |= {"IDENTIFIERS": ['"', "`", ("[", "]")], "NESTED_COMMENTS": False}
    return type("Plain", (Tokenizer,), rules)


def _words(script: str, dialect: Dialect, offset: int) -> Iterator[Word]:
    start = 0
    for _ in range(_MOST_RESTARTS):
        tokenizer = _tokenizer(dialect)()
        try:
            tokens, whole = tokenizer.tokenize(script[start:]), True
        except TokenError:
            tokens, whole = tokenizer.tokens, False
        yield from (_word(token, offset + start) for token in tokens)
        if whole:
            return
        # A quote or a comment was left open. Go on after the next line that ends a statement.
        start += tokens[-1].end + 1 if tokens else 0
        start = len(script) - len(script[start:].lstrip())
        yield Word(Kind.BROKEN, "", "", offset + start, offset + start + 1)
        start = script.find(";\n", start)
        if start < 0:
            return
    yield Word(Kind.BROKEN, "", "", offset + start, offset + start + 1)


def _word(token: Token, offset: int) -> Word:
    text, kind = token.text, token.token_type
    start, end = offset + token.start, offset + token.end + 1
    if kind is TokenType.IDENTIFIER:
        return Word(Kind.QUOTED, text, "", start, end)
    if kind.name.endswith("STRING"):
        return Word(Kind.STRING, text, "", start, end)
    plain = text[:1].isalnum() or text[:1] == "_" or not text[:1].isascii()
    return Word(Kind.PLAIN if plain else Kind.SIGN, text, text.upper(), start, end)


def _split(words: list[Word]) -> Iterator[Statement]:
    keys = [*(word.key for word in words), ";"]
    start = 0
    while start < len(words):
        end = keys.index(";", start)
        head = keys[start : min(end, start + 9)]
        if head[:1] == ["CREATE"] and "TABLE" not in head[:3] and _ROUTINES.intersection(head):
            end = _end_of_body(keys, start) or end
        if end > start:
            yield tuple(words[start:end])
        start = end + 1


def _end_of_body(keys: list[str], start: int) -> int | None:
    """A routine's body between BEGIN and END holds semicolons that do not end it."""
    depth = 0
    for at in range(start, len(keys)):
        key = keys[at]
        if key == ";" and depth <= 0:
            return at
        if key in _ROUTINES and keys[at - 2 : at] == [";", "CREATE"] and at > start + 1:
            break  # the next routine, so this one's body was never closed
        if key in ("BEGIN", "CASE") and keys[at - 1] not in ("END", "."):
            depth += 1
        elif key == "END" and keys[at - 1] != "." and keys[at + 1] not in _NOT_COUNTED:
            depth -= 1
    return None
