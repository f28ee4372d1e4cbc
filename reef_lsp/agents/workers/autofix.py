"""The worker that needs no model: it applies the analyzers' own safe fixes."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from reef_lsp.agents.acceptance.outcomes import counterparts
from reef_lsp.agents.acceptance.pairing import pair
from reef_lsp.agents.patch import LINK, Change, Version, version_at
from reef_lsp.agents.worker import Assignment, Effort
from reef_lsp.agents.workers import safe_fixes
from reef_lsp.files.listing import patterns
from reef_lsp.files.paths import to_os
from reef_lsp.model.errors import counted
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import SubjectKind, Tag
from reef_lsp.settings.schema import Settings

_ROUNDS = 50  # fixes that overlap take one each


def has_safe_fix(finding: Finding, settings: Settings) -> bool:
    """As far as its report says. Some analyzers only tell by fixing it."""
    return not finding.source_key.imported and safe_fixes.may_fix(finding, settings)


class Autofix:
    name = "autofix"

    def work(self, assignment: Assignment) -> Effort:
        if not assignment.targets:
            return Effort("there are no targets to fix")
        left = _Fixing(assignment).run()
        if left:
            return Effort(f"{counted(left, 'finding')} had no safe fix")
        return Effort("applied the analyzers' safe fixes")


class _Fixing:
    """Fixes the targets, and what that causes in turn, such as an import that falls unused."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._copy = assignment.copy
        self._sources = {target.source for target in assignment.targets}
        self._sources &= {results.source_key.source for results in self._copy.snapshot().local}
        self._settings = self._copy.snapshot().settings
        self._one_by_one: set[str] = set()

    def run(self) -> int:
        """Returns how many findings are left."""
        targets, allowed = self._assignment.targets, self._assignment.allowed_paths
        paths = {t.report.path for t in targets if t.report.subject_kind is SubjectKind.FILE}
        paths = set(patterns(allowed).match_files(paths)) if allowed else paths
        found = self._check(paths)
        own = [t for t in counterparts(targets, [f for fs in found.values() for f in fs]) if t]
        wanted = {finding.id for finding in own}
        for _ in range(_ROUNDS):
            changes = [c for path in sorted(paths) if (c := self._fix(path, found[path], wanted))]
            paths = {change.path for change in changes}
            if not paths:
                break
            later = self._check(paths)
            for change in changes:
                if self._holds(change, found[change.path], later[change.path], wanted):
                    found[change.path] = later[change.path]
                elif change.path in self._one_by_one:
                    paths.remove(change.path)
                else:
                    self._one_by_one.add(change.path)
        return len(wanted) + len(targets) - len(own)

    def _check(self, paths: Collection[str]) -> dict[str, list[Finding]]:
        found = defaultdict(list)
        if paths and self._sources:
            for finding in self._copy.run(paths, self._sources).view(paths).findings:
                found[finding.report.path].append(finding)
        return found

    def _fix(self, path: str, found: Sequence[Finding], wanted: Collection[str]) -> Change | None:
        file = self._copy.root / to_os(path)
        before = version_at(file)
        fixable = [f for f in found if f.id in wanted and safe_fixes.may_fix(f, self._settings)]
        if before is None or before.mode == LINK:
            return None
        for results in self._copy.snapshot(rescan=False).local:
            own = [finding for finding in fixable if finding.source == results.source_key.source]
            own = own[:1] if path in self._one_by_one else own
            if own and results.may_run:
                others = [finding for finding in found if finding.id not in wanted]
                codes = sorted({finding.report.code for finding in own})
                summary = (
                    f"allowed: {results.source_key.source}'s safe fixes for {', '.join(codes)}"
                )
                action = {"type": "fix", "path": path, "codes": codes}
                content = {"action": action, "decision": "allowed", "allowed": True}
                self._assignment.note("ruling", f"{summary} in {path}", content)
                data = safe_fixes.fixed(results.analyzer, path, before.data, own, others)
                file.write_bytes(data)
                if data != before.data:
                    return Change(path, before, Version(data, before.mode))
        return None

    def _holds(
        self, change: Change, earlier: Sequence[Finding], later: Sequence[Finding], wanted: set[str]
    ) -> bool:
        """Follows the wanted findings through a change, or takes it back if it broke the file."""
        pairing = pair(earlier, later, [change])
        if change.before and any(Tag.UNCHECKED in f.report.tags for f in pairing.new):
            # Two fixes can each remove one of a block's two statements.
            (self._copy.root / to_os(change.path)).write_bytes(change.before.data)
            return False
        continued = {after.id for before, after in pairing.continued if before.id in wanted}
        wanted -= {finding.id for finding in earlier}
        wanted |= continued | {finding.id for finding in pairing.new}
        return True
