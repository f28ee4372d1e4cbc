"""One file with some findings' safe fixes in it: from their reports, or from the analyzer."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from reef_lsp.analyzers.base import Analyzer
from reef_lsp.analyzers.definition import definition_of
from reef_lsp.analyzers.packages import matcher
from reef_lsp.analyzers.runner import Runner
from reef_lsp.files.text import Text
from reef_lsp.model.decoding import encoding_of
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Edit
from reef_lsp.settings.definition import Fixing
from reef_lsp.settings.schema import Settings

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)")
_Replacement = tuple[int, int, str]


def may_fix(finding: Finding, settings: Settings) -> bool:
    is_safe = any(fix.safe for fix in finding.report.fixes)
    return is_safe or _needs_command(definition_of(finding.source, settings).fix, finding)


def fixed(
    analyzer: Analyzer,
    path: str,
    data: bytes,
    wanted: Sequence[Finding],
    others: Sequence[Finding],
) -> bytes:
    """Fixes that overlap an earlier one are left out. May write to the file."""
    fix = analyzer.definition.fix
    if not (isinstance(analyzer, Runner) and _needs_command(fix, wanted[0])):
        return _edited(data, wanted)
    codes = sorted({finding.report.code for finding in wanted})
    rules = [re.sub(*fix.rule, code) for code in codes]
    with analyzer.job_in(analyzer.packages.owner(path) or "") as job:
        args = [word for word in job.args if word not in fix.unsafe_args]
        template = [each for word in fix.command for each in _for_rules(word, rules)]
        job.call(job.filled(template, args, [job.argument(path)]))
    spared = [f for f in others if f.source == analyzer.name and f.report.code in codes]
    return _sparing(data, analyzer.tree.file(path).read_bytes(), wanted, spared)


def _needs_command(fix: Fixing, finding: Finding) -> bool:
    """For reports that have no edits, or do not say whether those are safe."""
    return bool(fix.command) and matcher(fix.files)(finding.report.path)


def _for_rules(word: str, rules: Sequence[str]) -> list[str]:
    if "{code}" in word:
        return [word.replace("{code}", rule) for rule in rules]
    return [word.replace("{codes}", ",".join(rules))]


def _edited(data: bytes, findings: Sequence[Finding]) -> bytes:
    text = Text.decode(data)
    content = text.original
    starts = [0, *accumulate(map(len, _LINE.findall(content)))]

    def offset(line: int, column: int) -> int:
        return (
            min(starts[line - 1] + column - 1, len(content))
            if line <= len(starts)
            else len(content)
        )

    def placed(edit: Edit) -> _Replacement:
        span = edit.span
        return offset(span.line, span.column), offset(span.end_line, span.end_column), edit.text

    chosen: set[_Replacement] = set()
    for finding in findings:
        fix = next(fix for fix in finding.report.fixes if fix.safe)
        own = set(map(placed, fix.edits)) - chosen  # several fixes add the same import
        if not any(start <= b and a <= end for start, end, _ in own for a, b, _ in chosen):
            chosen |= own
    for start, end, replacement in sorted(chosen, reverse=True):
        content = content[:start] + replacement + content[end:]
    try:
        return ("\ufeff" * text.has_bom + content).encode(encoding_of(data))
    except UnicodeError:
        return data


def _sparing(
    before: bytes, after: bytes, wanted: Sequence[Finding], spared: Sequence[Finding]
) -> bytes:
    """An analyzer fixes a whole rule, so take back what it did to findings that are no targets."""
    if not spared:
        return after
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    pieces = []
    for _, a, a_end, b, b_end in SequenceMatcher(None, old, new).get_opcodes():
        hunks = [(a, a_end, b, b_end)]
        if a_end - a == b_end - b:
            hunks = [(a + n, a + n + 1, b + n, b + n + 1) for n in range(a_end - a)]
        for start, end, first, last in hunks:
            is_spared = _touches(spared, start, end) and not _touches(wanted, start, end)
            pieces += old[start:end] if is_spared else new[first:last]
    return b"".join(pieces)


def _touches(findings: Sequence[Finding], start: int, end: int) -> bool:
    spans = (finding.report.span for finding in findings)
    return any(span and span.line <= end and start < span.end_line for span in spans)
