"""Find what is wrong with a rule before it meets any code. Runs in the matching process."""

import re
from collections.abc import Iterator
from typing import Any

from ast_grep_py import SgNode, SgRoot

from reef_lsp.rules.packs.values import PackRule, Piece

_MANY = re.compile(r"\$\$\$[A-Z0-9_]*,?")
_VARIABLE = re.compile(r"\$+[A-Z_][A-Z0-9_]*|\$\$\$")
_STRING = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
# A pattern may be a part of a statement. These are the places in which it may be at home.
_HOMES = (
    *("@", "@;", "@ {}", "@ pass", "@: pass", "@\ndef f(): pass", "@ class X {}"),
    *("f(@)", "x = {@}", "class X {@}", "class X {@;}", "<x @ />"),
    *("if x: pass\n@", "try: pass\n@", "@\nfinally: pass", "try {} @", "switch (x) {@}"),
    *("fn f() {@}", "func f() {@}", "void f() {@;}"),
)
# In other languages a metavariable often stands where no plain name could.
_REGULAR = frozenset({"python", "javascript", "typescript", "tsx"})


def fault(rule: PackRule, language: str) -> tuple[int, str] | None:
    """The line, and what is wrong there."""
    for piece in rule.pieces:
        if cause := _fault_in(piece, rule, language):
            return piece.line, cause
    cause = complaint(rule.config, language)
    return (rule.line, cause) if cause else None


def complaint(config: Any, language: str) -> str | None:
    """What ast-grep says against it, without the stack trace."""
    try:
        SgRoot("", language).root().find(config)
    except Exception as error:
        said = str(error).partition("Stack backtrace:")[0].rpartition("Caused by:")[2]
        cause = re.split(r"^\s*\d+: ", said, flags=re.MULTILINE)[-1]
        return " ".join(cause.replace("µ", "$").split())[:500] or "ast-grep refuses it"
    return None


def _fault_in(piece: Piece, rule: PackRule, language: str) -> str | None:
    if piece.key == "matches":
        is_known = piece.value in rule.config.get("utils", {})
        return None if is_known else f"`utils` has nothing called `{piece.value}`"
    alone = {piece.key: piece.value}
    if piece.key in ("field", "stopBy"):
        alone = {"has": {"regex": "", **alone}}
    if cause := complaint({"rule": {"regex": "", **alone}}, language):
        return f"bad `{piece.key}`: {cause}"
    if piece.key == "pattern":
        code = piece.value if isinstance(piece.value, str) else piece.value["context"]
        # ast-grep takes a pattern that does not parse, and then finds nothing with it.
        if not _is_code(code.strip(), language):
            return f"bad `pattern`: `{' '.join(code.split())[:200]}` does not parse as {language}"
    return None


def _is_code(pattern: str, language: str) -> bool:
    readings = [_VARIABLE.sub("xx", text) for text in (pattern, _MANY.sub("", pattern))]
    if any(_parses(code, language) for code in readings):
        return True
    bare = _STRING.sub("", pattern)
    if any(bare.count(opening) != bare.count(closing) for opening, closing in ("()", "[]", "{}")):
        return False
    placed = (home.replace("@", code) for code in readings for home in _HOMES)
    return language not in _REGULAR or any(_parses(code, language) for code in placed)


def _parses(code: str, language: str) -> bool:
    """An empty token is one that the parser had to make up."""
    return not any(
        node.kind() == "ERROR" or (not node.text() and node.kind() != "block")
        for node in _below(SgRoot(code, language).root())
    )


def _below(root: SgNode) -> Iterator[SgNode]:
    pending = [root] if root.kind() == "ERROR" else root.children()
    while pending:
        yield (node := pending.pop())
        pending += node.children()
