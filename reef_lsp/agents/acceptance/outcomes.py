"""The two questions about findings: are the targets resolved, and is nothing new?"""

import ast
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from posixpath import splitext

from reef_lsp.agents.acceptance.analysis import Analysis, SourceRun
from reef_lsp.agents.acceptance.criteria import Criterion, criterion
from reef_lsp.agents.acceptance.pairing import Pairing, pair, renames
from reef_lsp.agents.patch import Change
from reef_lsp.analyzers.definition import shipped
from reef_lsp.anchors.document import open_document
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import Reviewed
from reef_lsp.model.errors import counted
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import SubjectKind
from reef_lsp.model.run import FileOutcome, Outcome
from reef_lsp.model.source import SourceState
from reef_lsp.syntax.digests import is_whole_file

_IMPORT = re.compile(r"(?:import|from)\s|.*\brequire\(")
_WORD, _COMMENT = re.compile(r"\w+"), re.compile(r"#|//|/\*")
_SETTLED = (Outcome.ANALYZED, Outcome.EXCLUDED)
_PROBE = "<reef annotation probe>"
warnings.filterwarnings("ignore", module=_PROBE)  # such as invalid escapes


def named(finding: Finding) -> str:
    return f"{finding.source} {finding.report.code} at {finding.place}"


def counterparts(targets: Sequence[Finding], found: Sequence[Finding]) -> list[Finding | None]:
    """Each target as a fresh run reports it, if it does."""
    alike, placed = defaultdict(list), {}
    for finding in found:
        alike[finding.source, finding.match_id].append(finding)
        placed[finding.source, finding.report.code, finding.report.path, finding.report.span] = (
            finding
        )

    def find(target: Finding) -> Finding | None:
        report = target.report
        same = alike.get((target.source, target.match_id))
        if same:
            return min(same, key=lambda finding: finding.report.message != report.message)
        there = placed.get((target.source, report.code, report.path, report.span))
        return there if there and there.anchor.code == target.anchor.code else None

    return list(map(find, targets))


class Comparison:
    def __init__(self, before: Analysis, after: Analysis, changes: Sequence[Change]) -> None:
        self._before, self._after = before, after
        self._changes = {change.path: change for change in changes}
        self._renamed = renames(changes)
        self._pairing: Pairing = pair(before.findings, after.findings, changes)

    def targets(self, targets: Sequence[Finding], strays: Sequence[Change]) -> Criterion:
        later = {earlier.id: finding for earlier, finding in self._pairing.continued}
        anew = {(f.source, f.report.code, f.report.path): f for f in self._pairing.new}
        faults, doubts, vanished = [], [], []
        for target, own in zip(targets, counterparts(targets, self._before.findings), strict=True):
            if own is None:
                doubts.append(f"{named(target)} {self._why_unknown(target)}")
            elif still := later.get(own.id) or anew.get(
                (own.source, own.report.code, own.report.path)
            ):
                moved = f", now at {still.place}" if still.place != own.place else ""
                faults.append(f"{named(own)} is still reported{moved}")
            elif cause := self._why_unseen(own):
                faults.append(f"{named(own)} is not known to be resolved: {cause}")
            else:
                vanished.append(own)
        faults += self._moved_out_of_sight(vanished, strays)
        faults += filter(None, map(self._lost_its_types, vanished))
        return criterion("targets", f"{counted(len(targets), 'finding')} resolved", faults, doubts)

    def nothing_new(self, unread: Sequence[str]) -> Criterion:
        faults = [f"new: {named(f)}: {f.report.message}" for f in self._pairing.new]
        faults += [
            f"{named(later)} is open again: the patch changes the code that was acked or baselined"
            for earlier, later in self._pairing.continued
            if earlier.ack and not later.ack
        ]
        doubts = list(unread)
        excused: list[str] = []
        for name in sorted({*self._before.sources, *self._after.sources}):
            for is_fault, problem in self._gaps(name):
                (excused if is_fault is None else faults if is_fault else doubts).append(problem)
        ran = [name for name, run in self._after.sources.items() if run.analyzed]
        fine = f"no new finding from {', '.join(ran)}" if ran else "no analyzer checked a file"
        fine += "".join(f"; as before the patch, {problem}" for problem in excused[:3])
        return criterion("nothing new", fine, faults, doubts)

    def _is_elsewhere(self, cause: str) -> bool:
        paths = (rf"(?<![\w.-]){re.escape(path)}(?![\w-])" for path in self._changes)
        return not any(re.search(path, cause) for path in paths)

    def _was_stopped_already(self, before: SourceRun | None, result: FileOutcome) -> bool:
        """By another file, whose fault kept it from that one too."""
        if before is None or result.outcome is not Outcome.FAILED or not result.detail:
            return False
        others = (path for path in before.files if path not in self._changes)
        is_shared = any(path in result.detail or before.files[path] == result for path in others)
        return is_shared and result in before.files.values() and self._is_elsewhere(result.detail)

    def _gaps(self, name: str) -> Iterator[tuple[bool | None, str]]:
        """What a source did not see after the patch, and whether the patch is the cause.

        None if it is known not to be.
        """
        before, after = self._before.sources.get(name), self._after.sources.get(name)
        if after is None:
            if before and any(map(self._is_there, before.files)):
                yield True, f"{name} no longer runs"
        elif not after.has_run:
            was_failing = (
                before and not before.has_run and before.status.state is SourceState.FAILED
            )
            is_old = was_failing and self._is_elsewhere(after.status.detail)
            yield None if is_old else bool(before and before.has_run), after.status.detail
        else:
            for path in sorted({*after.files, *(before.files if before else ())}):
                result = after.files.get(path)
                if before and before.has_analyzed(path):
                    if self._is_there(path) and not after.has_analyzed(path):
                        yield True, after.why_not(path)
                elif path in self._changes and result and result.outcome not in _SETTLED:
                    is_old = self._was_stopped_already(before, result)
                    yield (
                        None if is_old else self._changes[path].before is None,
                        after.why_not(path),
                    )

    def _is_there(self, path: str) -> bool:
        return path not in self._changes or self._changes[path].after is not None

    def _why_unknown(self, target: Finding) -> str:
        run = self._before.sources.get(target.source)
        if run and not run.has_run:
            return f"cannot be checked: {run.status.detail}"
        if target.source_key.imported:
            return "was imported from a log, and no analyzer here reports it"
        return "is not reported in a copy of the tree even without the patch"

    def _why_unseen(self, target: Finding) -> str | None:
        run, path = self._after.sources.get(target.source), target.report.path
        if run is None or not run.has_run:
            return run.status.detail if run else f"{target.source} no longer runs"
        if target.report.subject_kind is not SubjectKind.FILE:
            return None if run.status.is_current else run.status.detail
        path = self._renamed[path].path if path in self._renamed else path
        if not self._is_there(path):
            return "its file was deleted"
        return None if run.has_analyzed(path) else run.why_not(path)

    def _moved_out_of_sight(
        self, vanished: Sequence[Finding], strays: Sequence[Change]
    ) -> Iterator[str]:
        """The same statement in another file, which may be ignored or have the rule turned off."""
        movable = [
            (target, set(_WORD.findall(_COMMENT.split(target.snippet)[0])))
            for target in vanished
            if target.anchor.reviewed not in (Reviewed.FILE, Reviewed.MESSAGE)
            and not (target.report.span and is_whole_file(target.report.span))
            and target.report.path in self._changes
        ]
        for change in (*self._changes.values(), *strays) if movable else ():
            before, after = change.texts
            # Most files gain none of a target's words, and need not be parsed.
            added = set(_WORD.findall("\n".join(Counter(after.lines) - Counter(before.lines))))
            suspects = [
                target
                for target, words in movable
                if words <= added
                and target.report.path != change.path
                and not self._may_need(change.path, target)
            ]
            for target in _gained(change, suspects):
                if _gained(self._changes[target.report.path].reversed(), [target]):
                    yield f"{named(target)} was only moved to {change.path}, which hides it"

    def _may_need(self, path: str, target: Finding) -> bool:
        """Another file that is checked may well need the import that this one did not."""
        is_checked = self._after.sources[target.source].has_analyzed(path)
        is_other = target.report.path not in self._renamed
        return is_checked and is_other and bool(_IMPORT.match(target.snippet))

    def _lost_its_types(self, target: Finding) -> str | None:
        change, symbol = self._changes.get(target.report.path), target.anchor.symbol
        if change is None or not symbol or not _checks_annotations(target.source):
            return None
        before, after = (_annotations(text, symbol) for text in change.texts)
        if before and after == 0:
            return f"{named(target)} was hidden by removing the annotations of {symbol}"
        return None


def _checks_annotations(source: str) -> bool:
    it = shipped().get(source)
    return it is not None and it.rules.type_checker and "Python" in it.languages


def _gained(change: Change, targets: Sequence[Finding]) -> list[Finding]:
    """The targets whose statement a file has more often after a change."""
    wanted, counts = {target.anchor.statement for target in targets}, Counter[tuple[str, str]]()
    # Read as the target's language, since a new ending hides a file from its analyzer.
    for name in {_named_like(target) for target in targets}:
        for sign, text in zip((-1, 1), change.texts, strict=True):
            if text.content and "\0" not in text.content:
                for anchor in open_document(name, text).look_alikes(wanted):
                    counts[name, anchor.statement] += sign
    return [t for t in targets if counts[_named_like(t), t.anchor.statement] > 0]


def _named_like(target: Finding) -> str:
    return f"file{splitext(target.report.path)[1]}"


def _annotations(text: Text, symbol: str) -> int | None:
    """How many the headers of the functions with this name have. None if there is no such one."""
    try:
        nodes = list(ast.walk(ast.parse(text.content, _PROBE)))
    except (SyntaxError, ValueError, RecursionError):
        return None
    counts = [
        bool(node.returns)
        + sum(isinstance(each, ast.arg) and bool(each.annotation) for each in ast.walk(node.args))
        for node in nodes
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        and node.name == symbol.rpartition(".")[2]
    ]
    return min(counts, default=None)
