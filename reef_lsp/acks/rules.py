"""What a rule means for its acks: their default scope, its measure and its new names."""

import hashlib
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from reef_lsp.acks.dependencies import is_about_dependency
from reef_lsp.analyzers import rule_classes
from reef_lsp.analyzers.definition import shipped
from reef_lsp.model.ack import Scope
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Report
from reef_lsp.settings.definition import Definition
from reef_lsp.settings.schema import AckSettings, Settings

_UNKNOWN = Definition()
_QUOTED = re.compile(r""""([^"\n]+)"|(?<!\w)'([^'\n]+)'(?!\w)|`([^`\n]+)`""")
_PLACE = re.compile(r"\b(?:lines?|columns?) \d+|:\d+\b")
_NUMBER = re.compile(r"\b\d+\b")

_MEASURE = re.compile(
    r"complexity (?:of |is |from )?\(?(\d+)"
    r"|\((\d+) ?[>/] ?\d+[^()]*\)"
    r"|(?:too many|too deeply|too long)[^()]*\((\d+)\)"
    r"|has (\d+) (?:parameters|arguments|lines)"
    r"|(?:has a length of|McCabe rating is) (\d+)",
    re.IGNORECASE,
)


def matches(patterns: Iterable[str], source: str, code: str) -> bool:
    """A pattern is a rule or `source:rule`, and may hold `*`."""
    return any(fnmatchcase(code, p) or fnmatchcase(f"{source}:{code}", p) for p in patterns)


def default_scope(source: str, report: Report, settings: Settings) -> Scope:
    for pattern, scope in reversed(settings.acks.scope.items()):
        if matches([pattern], source, report.code):
            return scope
    follows_data = rule_classes.follows_data(source, report, settings)
    return Scope.FLOW if follows_data and not is_about_dependency(report) else Scope.STATEMENT


def scope_for(finding: Finding, settings: Settings) -> Scope:
    """A ticket has no message to class its finding by, so it brings the scope along."""
    return finding.ticket_scope or default_scope(finding.source, finding.report, settings)


def names_of(source: str, code: str, settings: AckSettings) -> list[str]:
    """A rule's name, followed by those that it was given later."""
    names, known = [code], shipped().get(source, _UNKNOWN).rules.renamed
    while True:
        later = settings.renamed.get(f"{source}:{names[-1]}") or known.get(names[-1])
        if later is None or later in names:
            return names
        names.append(later)


def is_linter(source: str, name: str) -> bool:
    """Earlier releases took a linter's name for the rule, where a tool runs several."""
    in_message = shipped().get(source, _UNKNOWN).rules.in_message
    return bool(in_message) and name in re.findall(r"[a-z]+", in_message)


def is_part_of(source: str, code: str, linter: str) -> bool:
    wider = shipped()[source].comments.wider
    names = (name for rules, name in wider.items() if re.fullmatch(rules, code))
    return linter in (*names, code.rpartition("/")[0])


@lru_cache(maxsize=1024)  # a large log repeats few messages
def measure_in(message: str) -> int | None:
    found = _MEASURE.search(message, 0, 500)
    return int(found[found.lastindex or 0][:15]) if found else None


def is_type_checker(source: str) -> bool:
    return shipped().get(source, _UNKNOWN).rules.type_checker


def quoted_names(message: str) -> str:
    """Another file can change a type error, and the names that it quotes then change too."""
    names = ["".join(groups) for groups in _QUOTED.findall(message.partition("\n")[0])]
    return hashlib.sha256("\0".join(names).encode()).hexdigest() if names else ""


def numbers_in(message: str) -> str:
    """Those of a type error, such as how many arguments are due, less any that give a place."""
    return " ".join(_NUMBER.findall(_PLACE.sub("", _QUOTED.sub("", message.partition("\n")[0]))))


def gist_of(report: Report) -> str:
    """Its message, less what may change under an ack: layout, its own path and its measure."""
    message = report.message
    if found := _MEASURE.search(message, 0, 500):
        start, end = found.span(found.lastindex or 0)
        message = message[:start] + message[end:]
    own_path = rf"(?<![\w.-]){re.escape(report.path)}(?![\w-])"
    return " ".join(re.sub(own_path, "", message).split())
