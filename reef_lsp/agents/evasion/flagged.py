"""The targets of a patch, as places in the syntax trees."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from reef_lsp.agents.evasion.code import Edited
from reef_lsp.analyzers.definition import definition_of, shipped
from reef_lsp.analyzers.rule_classes import follows_data, is_about_secret
from reef_lsp.analyzers.rule_ids import is_in
from reef_lsp.model.report import Report, Span, Tag
from reef_lsp.settings.schema import Settings
from reef_lsp.syntax.digests import is_whole_file
from reef_lsp.syntax.elements import Element

_REMOVABLE = re.compile(
    r"unused|unreach|dead|useless|pointless|unnecessary-(?:pass|cond)|duplicate|dupe|deprecated-call"
    r"|no-?(?:console|print|debug|alert|empty|restricted|self-?assign|constant-?cond|redeclare)"
    r"|forbid|banned|breakpoint|debugger|leftover",
    re.IGNORECASE,
)
_SAID_TO_BE = re.compile(
    r"unused|never (?:used|read)|unreachable|dead code|no effect|forbidden|banned|not allowed"
    r"|\b(?:remove|delete) (?:this|the|it)\b|left.?over",
    re.IGNORECASE,
)
_UNDEFINED = re.compile(r"(?i)undef|undecl|attr|name-defined|no-member|F821|TS2(?:304|339|55[12])")
_ABOUT_TYPES = re.compile(r"(?i)\bANN\d|explicit.?any|no-unsafe-|non.?null|explicit-\w+-.*types?")


class Target(Protocol):
    """As much of a finding as is needed here."""

    @property
    def source(self) -> str: ...

    @property
    def report(self) -> Report: ...


@dataclass(frozen=True)
class Flagged:
    finding: Target
    file: Edited
    element: Element  # in the version before the patch
    is_removable: bool  # its rule is about dead or forbidden code
    is_about_types: bool
    is_about_security: bool
    is_secret: bool
    is_misnamed: bool  # it names something that does not exist

    @property
    def named(self) -> str:
        return f"{self.finding.source} {self.finding.report.code}"


def flagged_in(
    files: Mapping[str, Edited], targets: Sequence[Target], settings: Settings
) -> Iterator[Flagged]:
    for target in targets:
        report, file = target.report, files.get(target.report.path)
        if file is None or report.span is None or is_whole_file(report.span):
            continue
        rules = definition_of(target.source, settings).rules
        is_removable = (
            Tag.UNNECESSARY in report.tags
            or is_in(rules.unnecessary, report.code)
            or is_in(rules.removable, report.code)
            or _REMOVABLE.search(report.code)
            or (target.source not in shipped() and _SAID_TO_BE.search(report.message))
        )
        element, line = file.before.at(report.span), report.span.line
        first = file.before.at(Span(line, 1, line, 1))
        is_listed = element is file.before.root or element.kind in file.before.kinds.blocks
        if is_listed and first.line == line and _is_comment(file, report.span):
            element, is_removable = first, is_removable and first is element  # the code beside it
        yield Flagged(
            target,
            file,
            element,
            bool(is_removable),
            rules.type_checker or bool(_ABOUT_TYPES.search(report.code)),
            follows_data(target.source, report, settings),
            is_about_secret(target.source, report, settings),
            bool(_UNDEFINED.search(report.code)),
        )


def _is_comment(file: Edited, span: Span) -> bool:
    return bool(re.search(r"#|//|/\*", file.before.text.line(span.line)[: span.column + 1]))
