"""Apply a script's statements to the draft, and say which could not be read.

A function's body is never run. A DO block's statements are, as if each said IF NOT EXISTS. A change
to a table that no migration creates is ignored.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from reef_lsp.index.sql import alterations, functions, policies, tables
from reef_lsp.index.sql.cursor import Cursor, Kind, Script, Unreadable, Word, schema_called
from reef_lsp.index.sql.draft import Draft
from reef_lsp.index.sql.script import applied_part
from reef_lsp.index.sql.tokens import statements
from reef_lsp.model.index.database import Origin

_READERS: dict[tuple[str, str], Callable[[Draft, Cursor], None]] = {
    ("CREATE", "TABLE"): tables.create_table,
    ("ALTER", "TABLE"): alterations.alter_table,
    ("DROP", "TABLE"): tables.drop_table,
    ("RENAME", "TABLE"): tables.rename_tables,
    ("CREATE", "INDEX"): tables.create_index,
    ("ALTER", "INDEX"): tables.alter_index,
    ("DROP", "INDEX"): tables.drop_index,
    ("ALTER", "SCHEMA"): tables.alter_schema,
    ("DROP", "SCHEMA"): tables.drop_schema,
    ("CREATE", "POLICY"): policies.create_policy,
    ("ALTER", "POLICY"): policies.alter_policy,
    ("DROP", "POLICY"): policies.drop_policy,
    **{("CREATE", kind): functions.create_function for kind in ("FUNCTION", "PROCEDURE")},
    **{("ALTER", kind): functions.alter_function for kind in ("FUNCTION", "PROCEDURE", "ROUTINE")},
    **{("DROP", kind): functions.drop_function for kind in ("FUNCTION", "PROCEDURE", "ROUTINE")},
}
_VERBS = {verb for verb, _ in _READERS}
_MODIFIERS = ("OR REPLACE", "UNIQUE", "UNLOGGED", "VIRTUAL", "FULLTEXT", "SPATIAL", "IGNORE")
# Statements and objects that change nothing that Reef records. Any other is a problem.
_OTHER_STATEMENTS = {
    *("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "WITH", "VALUES", "TRUNCATE"),
    *("COPY", "BEGIN", "START", "COMMIT", "END", "ROLLBACK", "SAVEPOINT", "RELEASE", "SET", "USE"),
    *("RESET", "GRANT", "REVOKE", "COMMENT", "PRAGMA", "ANALYZE", "VACUUM", "REINDEX", "CLUSTER"),
    *("LOCK", "UNLOCK", "CALL", "NOTIFY", "REFRESH", "EXPLAIN", "SHOW", "FLUSH", "OPTIMIZE", "("),
    "PERFORM",
    *("SECURITY", "PREPARE", "EXECUTE", "DEALLOCATE", "REASSIGN", "ATTACH", "DETACH", "DISCARD"),
}
_OTHER_OBJECTS = {
    *("VIEW", "MATERIALIZED", "RECURSIVE", "TRIGGER", "CONSTRAINT", "EVENT", "TYPE", "DOMAIN"),
    *("SEQUENCE", "EXTENSION", "SCHEMA", "DATABASE", "ROLE", "USER", "GROUP", "DEFAULT", "RULE"),
    *("PUBLICATION", "SUBSCRIPTION", "AGGREGATE", "OPERATOR", "CAST", "COLLATION", "TEXT", "TEMP"),
    *("TEMPORARY", "GLOBAL", "LOCAL", "FOREIGN", "SERVER", "STATISTICS", "TABLESPACE", "SYSTEM"),
    *("LANGUAGE", "OWNED", "ALGORITHM", "SQL", "ACCESS", "CONVERSION"),
}
_BEFORE_STATEMENT = {"BEGIN", "THEN", "ELSE", "LOOP"}
_CHANGES_SCHEMA = re.compile(
    r"\b(create|alter|drop)\s+(or\s+replace\s+|unique\s+)?(table|index|policy|function)\b", re.I
)
_DEEPEST = 4


def run(draft: Draft, script: Script) -> Iterator[str]:
    """Yields a line for each problem. None quotes the script, which may hold secrets."""
    draft.search_path = [""]
    for words in statements(applied_part(script.content), script.dialect):
        yield from _attempt(draft, script, words, depth=0)


def _attempt(draft: Draft, script: Script, words: Sequence[Word], depth: int) -> Iterator[str]:
    draft.tentative = depth > 0
    sql = Cursor(script, words)
    try:
        if any(word.kind is Kind.BROKEN for word in words):
            raise Unreadable("a quote or a comment is not closed")
        if sql.take("DO") and depth < _DEEPEST:
            yield from _block(draft, script, words, depth + 1)
        else:
            _apply(draft, sql)
    except Unreadable as problem:
        if functions.CHANGES_SECURITY.search(" ".join(word.text for word in words)):
            draft.doubt_security([word.text for word in words], _origin(script, words))
        yield _problem(script, words[0], str(problem))


def _apply(draft: Draft, sql: Cursor) -> None:
    _note_calls(draft, sql.script, sql.words)
    if sql.take("SET SEARCH_PATH", "SET LOCAL SEARCH_PATH", "SET SESSION SEARCH_PATH"):
        sql.take("TO", "=")
        names = [part.strip() for name in sql.identifiers() for part in name.split(",")]
        known = [schema_called(name) for name in names if name not in ("$user", "default")]
        draft.search_path = known or [""]
        return
    verb = sql.word().key
    if verb in _OTHER_STATEMENTS:
        return
    if verb not in _VERBS:
        raise Unreadable("Reef does not know this statement")
    while sql.take(*_MODIFIERS):
        pass
    if sql.take("DEFINER"):
        sql.until(("FUNCTION", "PROCEDURE", "TRIGGER", "VIEW", "EVENT"))
    kind = sql.word().key
    if reader := _READERS.get((verb, kind)):
        reader(draft, sql)
    elif kind not in _OTHER_OBJECTS:
        raise Unreadable("Reef does not know this statement")


def _note_calls(draft: Draft, script: Script, words: Sequence[Word]) -> None:
    if not draft.securing or draft.securing.isdisjoint(word.text.upper() for word in words):
        return
    if [word.key for word in words[:2]] == ["CREATE", "EVENT"]:
        draft.secures_new_tables = _origin(script, words)
    elif words[0].key in ("SELECT", "CALL", "PERFORM"):
        draft.doubt_security(_strings(words), _origin(script, words))


def _block(draft: Draft, script: Script, words: Sequence[Word], depth: int) -> Iterator[str]:
    """Run what a DO block's branches hold, but not what it does on an error."""
    bodies = [word for word in words if word.kind is Kind.STRING]
    if not bodies:
        raise Unreadable("its body is missing")
    body = list(_inside(script, max(bodies, key=lambda word: len(word.text))))
    attempt = partial(_attempt, draft, script, depth=depth)
    on_error = False
    for statement in body:
        keys = [word.key for word in statement]
        on_error = keys[:2] == ["EXCEPTION", "WHEN"] or (on_error and keys != ["END"])
        inner = () if on_error else _command(statement)
        if not inner:
            continue
        if inner[0].key != "EXECUTE":
            yield from attempt(inner)
        elif len(inner) == 2 and inner[1].kind is Kind.STRING:
            for executed in _inside(script, inner[1]):
                yield from attempt(executed)
        else:
            _note_computed(draft, script, inner, [text for s in body for text in _strings(s)])


def _note_computed(draft: Draft, script: Script, words: Sequence[Word], around: list[str]) -> None:
    """An EXECUTE of something other than a literal. `around` are the strings in its block."""
    parts = " ".join(_strings(words) or around)
    if _CHANGES_SCHEMA.search(parts):
        problem = _problem(script, words[0], "it puts a statement together as it runs")
        draft.unfollowed.setdefault(script.path, problem)
    if functions.CHANGES_SECURITY.search(parts):
        draft.doubt_security(around, _origin(script, words))


def _command(statement: Sequence[Word]) -> Sequence[Word]:
    """What follows the control flow, if it could change the schema."""
    for at, word in enumerate(statement):
        starts = at == 0 or statement[at - 1].key in _BEFORE_STATEMENT
        if starts and word.key in {*_VERBS, "EXECUTE", "PERFORM", "CALL"}:
            return statement[at:]
        if word.kind is Kind.BROKEN:
            return statement[at:]
    return ()


def _inside(script: Script, string: Word) -> Sequence[Sequence[Word]]:
    written = script.content[string.start : string.end]
    if written.startswith("$"):
        quote = (len(written) - len(string.text)) // 2
        return statements(string.text, script.dialect, string.start + quote)
    # Each doubled quote becomes a quote and a space, so that places in the file stay right.
    opening = written.find("'") + 1
    inner = re.sub(r"''([^']*)''", r" '\1' ", written[opening:-1])
    return statements(inner, script.dialect, string.start + opening)


def _strings(words: Sequence[Word]) -> list[str]:
    return [word.text for word in words if word.kind is Kind.STRING]


def _problem(script: Script, word: Word, cause: str) -> str:
    line, _ = script.position(word.start)
    return f"line {line}: {cause}"


def _origin(script: Script, words: Sequence[Word]) -> Origin | None:
    return script.origin(words[0].start, words[-1].end)
