"""The worker that needs no model: it applies the analyzers' own safe fixes."""

from reef_lsp.agents.acceptance.outcomes import counterparts
from reef_lsp.agents.worker import Assignment, Effort
from reef_lsp.engine import CopyFixChecker, FixRounds
from reef_lsp.files.listing import patterns
from reef_lsp.model.errors import counted
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import SubjectKind


class Autofix:
    name = "autofix"

    def work(self, assignment: Assignment) -> Effort:
        if not assignment.targets:
            return Effort("there are no targets to fix")
        if left := _fix(assignment):
            return Effort(f"{counted(left, 'finding')} had no safe fix")
        return Effort("applied the analyzers' safe fixes")


def _fix(assignment: Assignment) -> int:
    """The targets, and what that causes, such as an import that falls unused. How many are left?"""
    targets, allowed = assignment.targets, assignment.allowed_paths
    paths = {t.report.path for t in targets if t.report.subject_kind is SubjectKind.FILE}
    paths = set(patterns(allowed).match_files(paths)) if allowed else paths
    sources = {t.source for t in targets} & {s.name for s in assignment.copy.snapshot().local}
    if not (paths and sources):
        return len(targets)
    checker = CopyFixChecker(assignment.copy, paths, sources)
    found = checker.state.view(paths).findings
    own = [finding.id for finding in counterparts(targets, found) if finding]
    others = {finding.id for finding in found} - set(own)

    def is_wanted(finding: Finding) -> bool:
        return finding.is_unresolved and finding.id not in others

    for path, file in FixRounds(checker, is_wanted).run(paths).items():
        for source in sorted({finding.source for finding in file.fixed}):
            codes = sorted({f.report.code for f in file.fixed if f.source == source})
            action = {"type": "fix", "path": path, "codes": codes}
            summary = f"allowed: {source}'s safe fixes for {', '.join(codes)} in {path}"
            content = {"action": action, "decision": "allowed", "allowed": True}
            assignment.note("ruling", summary, content)
    return sum(map(is_wanted, checker.state.view(paths).findings)) + len(targets) - len(own)
