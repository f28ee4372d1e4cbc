"""What Reef knows about analyzers' rules: default scopes, measures and new names."""

import hashlib
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from reef_lsp.model.ack import Scope
from reef_lsp.model.report import Report, Tag
from reef_lsp.settings.schema import AckSettings

# Ruff's S rules share bandit's numbers. These judge a literal, an import or a handler, so the
# code around them does not bear on the verdict.
_NO_DATA_FLOW = re.compile(r"101|10[4-8]|11[02]|4\d\d")
_BANDIT_RULE = {"ruff": re.compile(r"S(\d{3})"), "bandit": re.compile(r"B(\d{3})")}
# Linters, and some logs, tag no rule. The last of these are gosec's, about input and paths.
_ABOUT_INPUT = re.compile(
    r"security|injection|unsanitized|traversal|deseriali[sz]|\b(?:xss|ssrf|sqli|xxe)\b"
    r"|no-(?:implied-)?eval|no-new-func|no-danger|no-v-html|^G(?:107|20\d|30[45]|70\d)$",
    re.IGNORECASE,
)
_ABOUT_A_LITERAL = re.compile(r"secret|hard.?coded", re.IGNORECASE)

_TYPE_CHECKERS = frozenset({"mypy", "pyright", "basedpyright", "tsc", "ty", "pyrefly"})
_QUOTED = re.compile(r""""([^"\n]+)"|(?<!\w)'([^'\n]+)'(?!\w)|`([^`\n]+)`""")

_MEASURE = re.compile(
    r"complexity (?:of |is |from )?\(?(\d+)"
    r"|\((\d+) ?[>/] ?\d+[^()]*\)"
    r"|(?:too many|too deeply|too long)[^()]*\((\d+)\)"
    r"|has (\d+) (?:parameters|arguments|lines)"
    r"|(?:has a length of|McCabe rating is) (\d+)",
    re.IGNORECASE,
)

_RENAMED = {
    "ruff": {
        **{f"TCH{number:03}": f"TC{number:03}" for number in (1, 2, 3, 4, 5, 10)},
        **{f"TRIO{number}": f"ASYNC{number}" for number in (100, 105, 109, 110, 115)},
        "PGH001": "S307",
        "PGH002": "G010",
        "PLR1701": "SIM101",
        "PLW0117": "PLW0177",
        "RUF011": "B035",
        "RUF025": "C420",
        "RUF035": "S704",
        "TRY200": "B904",
        "TRY302": "TRY203",
    },
    "eslint": {
        "id-blacklist": "id-denylist",
        "no-native-reassign": "no-global-assign",
        "no-negated-in-lhs": "no-unsafe-negation",
        "no-new-object": "no-object-constructor",
        "no-new-symbol": "no-new-native-nonconstructor",
        "@typescript-eslint/no-throw-literal": "@typescript-eslint/only-throw-error",
        "@typescript-eslint/no-var-requires": "@typescript-eslint/no-require-imports",
    },
}


def matches(patterns: Iterable[str], source: str, code: str) -> bool:
    """A pattern is a rule or `source:rule`, and may hold `*`."""
    return any(fnmatchcase(code, p) or fnmatchcase(f"{source}:{code}", p) for p in patterns)


def default_scope(source: str, report: Report, settings: AckSettings) -> Scope:
    for pattern, scope in reversed(settings.scope.items()):
        if matches([pattern], source, report.code):
            return scope
    if source in _BANDIT_RULE:
        number = _BANDIT_RULE[source].fullmatch(report.code)
        follows_data = bool(number and not _NO_DATA_FLOW.fullmatch(number[1]))
    else:
        is_named_so = _ABOUT_INPUT.search(report.code) and not _ABOUT_A_LITERAL.search(report.code)
        follows_data = Tag.SECURITY in report.tags or bool(is_named_so)
    return Scope.FUNCTION if follows_data else Scope.STATEMENT


def names_of(source: str, code: str, settings: AckSettings) -> list[str]:
    """A rule's name, followed by those that it was given later."""
    names = [code]
    while True:
        later = settings.renamed.get(f"{source}:{names[-1]}")
        later = later or _RENAMED.get(source, {}).get(names[-1])
        if later is None or later in names:
            return names
        names.append(later)


@lru_cache(maxsize=1024)  # a large log repeats few messages
def measure_in(message: str) -> int | None:
    found = _MEASURE.search(message, 0, 500)
    return int(found[found.lastindex or 0][:15]) if found else None


def quoted_names(source: str, message: str) -> str:
    """Another file can change a type error, and the names that it quotes then change too."""
    if source not in _TYPE_CHECKERS:
        return ""
    names = ["".join(groups) for groups in _QUOTED.findall(message.partition("\n")[0])]
    return hashlib.sha256("\0".join(names).encode()).hexdigest() if names else ""
