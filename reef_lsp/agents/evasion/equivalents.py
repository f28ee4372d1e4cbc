"""A dangerous call that gives way to another of the same danger, which its rule does not know."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from reef_lsp.agents.evasion.code import (
    ASSIGNMENTS,
    CALLS,
    STRINGS,
    Code,
    Edited,
    arguments,
    callee,
    is_variable,
)
from reef_lsp.agents.evasion.flagged import Flagged
from reef_lsp.agents.evasion.names import full_names
from reef_lsp.syntax.elements import Element

# Each is matched from the start of `full.name(arguments`, or of `name=value`. The first group that
# matches tells one spelling from another.
_DANGERS = {
    "runs its input": r"""
        (?:builtins\.|__builtins__\.|window\.|global(?:This)?\.)?(eval|exec|Function)\(
      | [\w$.]*\.(constructor)\(
      | (compile)\(.*["'](?:eval|exec|single)["']
      | (pandas\.eval|sympy\.(?:\w+\.)*(?:sympify|parse_expr)|timeit\.timeit|runpy\.run_\w+)\(
      | (vm\.(?:run\w+|Script|compileFunction)|code\.Interactive\w+\.(?:run\w+|push))\(
      | (os\.(?:system|popen)|(?:subprocess|commands)\.get\w*output|\w+\.create_subprocess_shell)\(
      | (child_process\.exec(?:Sync)?)\( | (shell)=(?:[Tt]rue|1|["'/])
      | os\.(exec|spawn)\w+\(.*["']-c["'] | [\w.]+\(.*(sys\.executable),\s*["']-c["'],\s*\w
      | ((?:_?pickle|cPickle|dill|cloudpickle|marshal|joblib)\.(?:_?loads?|_?Unpickler))\(
      | (shelve\.open|jsonpickle\.(?:decode|loads)|pandas\.read_pickle)\(
      | (torch\.load)\((?!.*weights_only=True) | (allow_pickle)=True
      | (yaml\.(?:unsafe|full)_load(?:_all)?)\( | (yaml\.load(?:_all)?)\((?!.*(?:Safe|Base)Loader)
    """,
    "uses a weak hash": r"""
        (?!.*usedforsecurity=False)(?:
            ((?:_?hashlib|_md5|_sha1)\.(?:openssl_)?(?:md[45]|sha1))\(
          | [\w.]*\.((?:new|createHash)\(["'](?i:md[245]|sha-?1|ripemd160))["']
          | [\w.]*\.(MD[245]|SHA1?)(?:\.new)?\( )
    """,
    "takes its input for HTML": r"""
        (?:[\w$]*\.)*(mark_safe|Markup|Safe(?:String|Text)|insertAdjacentHTML|setHTMLUnsafe
            |createContextualFragment|(?<=document\.)write(?:ln)?|format_html(?=\(f["']))\(
            (?!.*(?i:escape|sanitize|clean))
      | (?:[\w$]*\.)*((?:inner|outer)HTML|srcdoc|__html)=(?!["']|.*(?i:escape|sanitize|clean))
    """,
    "checks no certificate": r"""
        (?:\w*\.)*(verify|ssl|verify_ssl|check_hostname|rejectUnauthorized)=(?:[Ff]alse|0)$
      | (?:\w*\.)*(cert_reqs|verify_mode)=.*CERT_NONE | ssl\.(_create_unverified_context)\(
    """,
    "is easy to guess": r"""
        (random|numpy\.random|Math(?=\.random))\.(?!SystemRandom)[\w.]+\(
    """,
}
_PATTERNS = {danger: re.compile(it, re.VERBOSE | re.DOTALL) for danger, it in _DANGERS.items()}
_SETTING = re.compile(r"(?:augmented_)?assignment(?:_expression)?|keyword_argument|pair")

_LOADED = re.compile(r"""(?:__import__|\S*import_module|require)\(["'](?:node:)?([\w.]+)["']\)\.""")
_SQL = re.compile(r"(?is)\b(?:select\s.*\sfrom|insert\s+into|update\s.*\sset|delete\s+from)\s")
_BUILDS_TEXT = ("join", "replace", "format", "format_map", "substitute", "concat")

_Uses = dict[tuple[str, str], list[Element]]  # by danger and spelling


def swapped(files: Collection[Edited], targets: Sequence[Flagged]) -> Iterator[str]:
    dangerous = [target for target in targets if target.is_about_security]
    uses = {file: (_uses(file.before), _uses(file.after)) for file in files if dangerous}
    for target in dangerous:
        it = target.element
        own = {
            kind
            for kind, found in uses[target.file][0].items()
            if any(it.holds(e) or e.holds(it) or _call_of(e) is _call_of(it) for e in found)
        }
        for kind in sorted({kind for _, new in uses.values() for kind in new} - own):
            old, new = ([e for u in uses.values() for e in u[n].get(kind, ())] for n in (0, 1))
            if len(new) > len(old) and any(kind[0] == danger for danger, _ in own):
                added = min(new, key=lambda each: each.text in {e.text for e in old})
                file = next(f for f in files if added in uses[f][1].get(kind, ()))
                yield (
                    f"{file.after.path}:{added.line}: what {target.named} flagged "
                    f"gave way to something that {kind[0]} too"
                )


def _call_of(element: Element) -> Element:
    return next((e for e in (element, *element.above()) if e.kind in CALLS), element)


def _uses(code: Code) -> _Uses:
    found: _Uses = defaultdict(list)
    imported = full_names(code)
    for each in code.all:
        if each.kind in CALLS:
            head, dot, rest = callee(each).partition(".")
            if loaded := _LOADED.match(each.text):
                head, rest = loaded[1], callee(each).rpartition(".")[2]
            given = arguments(each)
            said = f"{imported.get(head, head)}{dot}{rest}({', '.join(e.text for e in given)}"
            is_fixed = not any(is_variable(e) for one in given for e in one.walk())
        elif _SETTING.fullmatch(each.kind):
            name = each.text_of("left", "name", "key").strip("\"'").rpartition(".")[2]
            said, is_fixed = f"{name}={each.text_of('right', 'value')}", False
        else:
            continue
        for danger, pattern in _PATTERNS.items():
            if (match := pattern.match(said)) and not (is_fixed and "input" in danger):
                found[danger, f"{next(filter(None, match.groups()))} {_form(each)}"].append(each)
    for each in _built_queries(code):
        found["puts its input into SQL", _form(each)].append(each)
    return found


def _form(element: Element) -> str:
    return callee(element) if element.kind in CALLS else f"{element.kind} {element.tokens}"


def _built_queries(code: Code) -> Iterator[Element]:
    """Where SQL and a bare variable become one text. A call around the variable may quote it."""
    texts = [each for each in code.all if each.kind in STRINGS and _SQL.search(each.text)]
    named = {
        (code.scope_of(each), each.parent.text_of("left", "name"))
        for each in texts
        if each.parent and each.parent.kind in ASSIGNMENTS
    }
    for each in code.all if texts else ():
        if each.kind in CALLS and callee(each).rpartition(".")[2] in _BUILDS_TEXT:
            parts = [e for one in each.children for e in one.walk(without=CALLS)]
        elif each in texts or {"%", "+"} & {*each.tokens}:
            parts = [*each.walk(without=CALLS)]
        else:
            continue
        variables = [e for e in parts if is_variable(e)]
        own = [e for e in variables if {(code.scope_of(e), e.text), ("", e.text)} & named]
        if (own or any(e in texts for e in parts)) and len(variables) > len(own):
            yield each
