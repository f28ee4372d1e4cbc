"""Which comment hides which finding."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from reef_lsp.analyzers.own_baselines import own_baselines
from reef_lsp.analyzers.suppressions import CommentReader, Directive, Extent
from reef_lsp.anchors.document import Document
from reef_lsp.engine.adoption.reasons import ReasonsAbove
from reef_lsp.engine.findings import suppressions
from reef_lsp.engine.findings.view import View
from reef_lsp.model.anchor import Reviewed
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Tag


@dataclass(eq=False)
class Case:
    """One directive, and what becomes of it. A blanket directive has the one rule ""."""

    path: str
    directive: Directive
    end: Directive | None = None  # that closes its range
    reason: str = ""  # from its own words, or from the comment above it
    hidden: list[Finding] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)  # by rule: why it may be needed still
    obstacle: str | None = None  # why all of it has to stay
    is_removed: bool = False  # but for the rules in `doubts`

    @property
    def rules(self) -> Sequence[str]:
        return self.directive.codes or ("",)

    @property
    def unused_rules(self) -> list[str]:
        used = set(map(self.rule_for, self.hidden))
        return [rule for rule in self.rules if rule not in used and rule not in self.doubts]

    def rule_for(self, finding: Finding) -> str | None:
        """As `Directive.names`."""
        return self.directive.names(finding.report.code, finding.source)

    @property
    def is_dead(self) -> bool:
        return not (self.hidden or self.doubts)

    @property
    def is_removable(self) -> bool:
        # The two ends of a range have to name the same rules.
        is_cut = self.doubts and (self.end or "" in self.doubts or {*self.rules} <= {*self.doubts})
        return not (self.obstacle or is_cut)

    def doubt(self, why: str, rules: Collection[str] | None = None) -> None:
        for rule in self.rules if rules is None else rules:
            self.doubts.setdefault(rule, why)


@dataclass(eq=False)
class ForeignBaseline:
    """A file in which an analyzer keeps its own baseline, and what becomes of it."""

    path: str
    source: str
    empty: bytes
    hidden: list[Finding] = field(default_factory=list)  # by any such file of its analyzer
    obstacle: str | None = None  # why it has to stay as it is
    is_emptied: bool = False


def baselines_in(view: View) -> Iterator[ForeignBaseline]:
    for source in view.state.local:
        empty = f"{source.analyzer.definition.baseline.empty}\n".encode()
        for path in own_baselines(source.analyzer):
            yield ForeignBaseline(path, source.name, empty)


def cases_in(view: View) -> Iterator[Case]:
    reader = CommentReader(view.state.settings)
    for path in suppressions.sources_by_file(view.state):
        if (document := view.relocator.document(path)) is None:
            continue
        found = reader.directives_in(path, document)
        ends = [directive for directive in found if directive.reach is Extent.END]
        above = ReasonsAbove(document, found)
        for directive in found:
            if directive.reach is not Extent.END:
                end = next((each for each in ends if _ends(each, directive)), None)
                yield Case(path, directive, end, directive.reason or above.of(directive))


def beyond(findings: Sequence[Finding], others: Sequence[Finding]) -> list[Finding]:
    """Those of `findings` that another run, which gave `others`, did not report."""
    shown = Counter(_key(f) for f in others if not f.source_key.imported)
    hidden = []
    for finding in findings:
        if shown[_key(finding)]:
            shown[_key(finding)] -= 1
        elif Tag.UNCHECKED not in finding.report.tags:
            hidden.append(finding)
    return hidden


def attribute(cases: Sequence[Case], hidden: Sequence[Finding], past: View) -> list[Finding]:
    """Gives each finding to its case, and returns those that no known comment explains."""
    by_file = defaultdict(list)
    for case in cases:
        by_file[case.path].append(case)
    unexplained = []
    for finding in hidden:
        near = [c for c in by_file[finding.report.path] if c.rule_for(finding) is not None]
        document = past.relocator.document(finding.report.path) if near else None
        if document and (owner := _owner(near, finding, document)):
            owner.hidden.append(finding)
            continue
        unexplained.append(finding)
        for case in near:
            why = "it may be what hides a finding that Reef could not trace to a comment"
            case.doubt(why, [case.rule_for(finding) or ""])
    return unexplained


def _owner(cases: Sequence[Case], finding: Finding, document: Document) -> Case | None:
    """Tools differ on which line of a statement takes the comment, so the nearest one counts."""
    line, span = finding.line, finding.report.span
    of_lines = [case for case in cases if case.directive.reach in (Extent.LINE, Extent.NEXT_LINE)]
    # Where two comments on a line would do, the one that names the rule is meant.
    for case in sorted(of_lines, key=lambda case: not case.rule_for(finding)):
        if case.directive.target == line:
            return case
    for case in reversed(cases):
        directive, last = case.directive, case.end.line if case.end else line
        is_in_range = directive.reach is Extent.ONWARDS and directive.line <= line <= last
        if directive.form.is_for_block:
            is_in_range = directive.line <= line <= last and _shares_block(
                directive, line, document
            )
        if is_in_range or directive.reach is Extent.FILE:
            return case
    first, last = document.site(span).lines
    last = max(last, span.end_line) if span else last
    within = [case for case in of_lines if first <= case.directive.target <= last]
    if not within and finding.anchor.reviewed is Reviewed.ELEMENT:
        # The lines are those of one imported name, say, and the comment is on its statement.
        sites = ((c, document.site(document.text.line_span(c.directive.target))) for c in of_lines)
        within = [case for case, site in sites if site.anchor.statement == finding.anchor.statement]
    for case in () if within else of_lines:  # one on the first line of an entry, such as `on:`
        own = case.directive
        if own.form.covers_block and own.reach is Extent.LINE and own.line < line:
            within += [case] * (line <= document.site(document.text.line_span(own.line)).lines[1])
    # A comment above a block can cover all of it.
    blocks = (c for c in of_lines if c.directive.form.covers_block)
    above = [c for c in blocks if c.directive.reach is Extent.NEXT_LINE and c.directive.line < line]
    if above and not within:
        return above[-1]
    # One at the start of a block can be about the line that opens it, too.
    inside = (c for c in cases if c.directive.form.is_for_block and c.directive.line > line)
    nearest = next((c for c in inside if _shares_block(c.directive, line, document)), None)
    return min(within, key=lambda case: abs(case.directive.target - line), default=nearest)


def _shares_block(directive: Directive, line: int, document: Document) -> bool:
    """By indentation. After code, a comment is about the block that this code opens."""
    own, (first, last) = document.text.line(directive.line), sorted((directive.line, line))
    depth = len(own) - len(own.lstrip()) + (directive.reach is Extent.LINE)
    code = (
        each
        for each in document.text.lines[first:last]
        if each.lstrip()[:1] not in ("", "#", ")", "]", "}")
    )
    return all(len(each) - len(each.lstrip()) >= depth for each in code)


def _ends(end: Directive, start: Directive) -> bool:
    is_after = start.reach is Extent.ONWARDS and end.comment > start.comment
    covers = not end.codes or (bool(start.codes) and set(start.codes) <= set(end.codes))
    return is_after and end.source == start.source and covers


def _key(finding: Finding) -> object:
    """Not the message: an analyzer may word it by what the comment says."""
    return finding.source, finding.report.code, finding.report.path, finding.report.span
