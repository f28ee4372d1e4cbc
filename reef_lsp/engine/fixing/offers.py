"""The fixes that an analyzer offers: in its reports, or by running it on a copy of the file."""

import os
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from reef_lsp.analyzers.definition import definition_of
from reef_lsp.analyzers.packages import matcher
from reef_lsp.analyzers.runner import Runner
from reef_lsp.engine.fixing.edits import edits_between
from reef_lsp.files.text import Text
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Edit, Fix
from reef_lsp.settings.schema import Settings


class Offer(Struct, frozen=True, eq=False):
    """Edits to one file that go together, and the findings that they are meant to fix."""

    findings: Sequence[Finding]
    edits: Sequence[Edit]
    narrower: Fix | None = None  # to try if these would change acked code

    @property
    def path(self) -> str:
        return self.findings[0].report.path


def may_fix(finding: Finding, settings: Settings, *, unsafe: bool = False) -> bool:
    """As far as its report says. Some analyzers only tell by fixing it."""
    if finding.source_key.imported:  # nothing could check what the fix did
        return False
    return bool(reported_fix(finding, unsafe)) or needs_command(finding, settings)


def reported_fix(finding: Finding, unsafe: bool) -> Fix | None:
    """Among several unsafe ones, only a person can choose."""
    fixes = finding.report.fixes
    only = fixes[0] if unsafe and len(fixes) == 1 else None
    return next((fix for fix in fixes if fix.safe), only)


def needs_command(finding: Finding, settings: Settings) -> bool:
    """For reports that have no edits, or do not say whether those are safe."""
    fix = definition_of(finding.source, settings).fix
    return bool(fix.command) and matcher(fix.files)(finding.report.path)


def fixer_notes(findings: Sequence[Finding], settings: Settings) -> Iterator[str]:
    """For whoever acks these: the analyzer's own fixer knows nothing of acks."""
    fixable = [f for f in findings if f.report.fixes and may_fix(f, settings)]
    for source in sorted({finding.source for finding in fixable}):
        first, *others = (finding for finding in fixable if finding.source == source)
        more = f" and {len(others):,} more" if others else ""
        yield (
            f"{source} can auto-fix {first.report.code} at {first.place}{more}, and its own fixer "
            "does not know about acks. Use `reef fix` in its place, also in hooks."
        )


def by_command(runner: Runner, wanted: Sequence[Finding], others: Sequence[Finding]) -> Offer:
    """The safe fixes for these findings in one file, which is written to and then put back."""
    path, fix = wanted[0].report.path, runner.definition.fix
    codes = sorted({finding.report.code for finding in wanted})
    rules = [re.sub(*fix.rule, code) for code in codes]
    file = runner.tree.file(path)
    before = file.read_bytes()
    try:
        with runner.job_in(runner.packages.owner(path) or "") as job:
            args = [word for word in job.args if word not in fix.unsafe_args]
            template = [each for word in fix.command for each in _for_rules(word, rules)]
            program = "" if template[0] in (job.definition.command or ()) else template[0]
            folder, name = os.path.split(job.argument(path))
            words = job.filled(template, args, [job.argument(path)])
            words = [word.replace("{folder}", folder).replace("{name}", name) for word in words]
            job.call(words, ok={0, 1, *job.definition.ok_exit_codes}, program=program)
        after = file.read_bytes()
    finally:
        file.write_bytes(before)
    # It fixes a whole rule, or all, so leave out what it did to findings that are not wanted.
    is_choosy = any("{code" in word for word in fix.command)
    own = (finding for finding in others if finding.source == runner.name)
    spared = [finding for finding in own if finding.report.code in codes or not is_choosy]
    acked = [finding for finding in spared if finding.ack]
    edits = [
        edit
        for edit in edits_between(Text.decode(before), Text.decode(after))
        if not touches(edit, acked) and (touches(edit, wanted) or not touches(edit, spared))
    ]
    return Offer(wanted, edits)


def _for_rules(word: str, rules: Sequence[str]) -> list[str]:
    if "{code}" in word:
        return [word.replace("{code}", rule) for rule in rules]
    return [word.replace("{codes}", ",".join(rules))]


def touches(edit: Edit, findings: Sequence[Finding]) -> bool:
    first, last = edit.span.line, edit.span.end_line - (edit.span.end_column == 1)
    spans = (finding.report.span for finding in findings)
    return any(span and span.line <= last and first <= span.end_line for span in spans)
