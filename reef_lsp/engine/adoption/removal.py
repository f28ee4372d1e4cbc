"""Remove adopted and dead comments, and put back whatever changes the open findings."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reef_lsp.analyzers.suppressions import Directive
from reef_lsp.engine.adoption import uncommenting
from reef_lsp.engine.adoption.attribution import Case
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.sources.running import Progress
from reef_lsp.engine.workspace import Workspace
from reef_lsp.files import disk
from reef_lsp.model.errors import ReefError

_CHANGES_FINDINGS = "removing it would change the open findings"
_TRIES_BY_LINE = 2  # after which a file that still differs gets all its comments back


class _Open(NamedTuple):
    path: str
    line: int  # as it was before any comment was removed
    source: str
    code: str
    match_id: str


def remove(workspace: Workspace, cases: Sequence[Case], on_progress: Progress | None) -> None:
    """Sets `is_removed` or `obstacle` on each case that is removable."""
    files = _Files(workspace.snapshot().view(), cases)
    try:
        attempt = 0
        while files.write():
            view = workspace.run(on_progress=on_progress).view()
            if not files.hold_back(view, attempt < _TRIES_BY_LINE):
                break
            attempt += 1
    except BaseException:
        files.restore()
        raise
    for case in cases:
        case.is_removed = case.is_removable
    workspace.run(on_progress=on_progress)


def removals(cases: Sequence[Case]) -> dict[Directive, Sequence[str]]:
    """The directives of one file to change, each with the rules that it keeps."""
    going = [case for case in cases if case.is_removable]
    ends = {case.end for case in going} - {case.end for case in cases if not case.is_removable}
    kept = {case.directive: [r for r in case.rules if r in case.doubts] for case in going}
    return {**kept, **{end: () for end in ends if end}}


class _Files:
    def __init__(self, before: View, cases: Sequence[Case]) -> None:
        self._tree = before.state.disk
        self._cases: dict[str, list[Case]] = defaultdict(list)
        for case in cases:
            self._cases[case.path].append(case)
        self._original = {path: self._tree.data(path) or b"" for path in self._cases}
        self._written = dict(self._original)
        self._dropped: dict[str, list[int]] = {}
        self._open = _open_in(before, {})
        self._covered = _covered_in(before)

    def write(self) -> bool:
        """Brings each file to what its cases allow now. False if none differs from its original."""
        for path, cases in self._cases.items():
            original, edits = self._original[path], removals(cases)
            result = uncommenting.without(original, edits) if edits else None
            if edits and result is None:
                _stop(cases, "the file's encoding could not be kept")
            elif edits and self._tree.file(path).is_symlink():
                result = None
                _stop(cases, "the file is a link")
            self._put(path, result.data if result else original)
            self._dropped[path] = result.dropped_lines if result else []
        return bool(self._edited)

    def hold_back(self, after: View, by_line: bool) -> bool:
        """Stops the removals that made a difference. False if there is none."""
        now, edited = _open_in(after, self._dropped), self._edited
        changed = defaultdict(list)
        for finding in (now - self._open) + (self._open - now):
            changed[finding.path].append(finding)
        unchecked = {path for _, path in self._covered - _covered_in(after)}
        affected = {*changed, *unchecked}
        # If only other files differ, any of the edits may be the cause.
        for path in (affected & edited or edited) if affected else ():
            cases = [case for case in self._cases[path] if case.is_removable]
            suspects = [c for c in cases if by_line and _bears_on(c, changed.get(path, ()))]
            _stop(suspects or cases, _CHANGES_FINDINGS)
        return bool(affected)

    def restore(self) -> None:
        for path in self._edited:
            try:
                self._put(path, self._original[path])
            except ReefError:
                continue  # the others may still work, and the first error is on its way up

    @property
    def _edited(self) -> set[str]:
        return {path for path, data in self._written.items() if data != self._original[path]}

    def _put(self, path: str, data: bytes) -> None:
        if data == self._written[path]:
            return
        file, remedy = self._tree.file(path), "The other files have their comments back."
        try:
            if disk.read(file) != self._written[path]:
                raise ReefError(f"{path} was changed while its comments were removed", remedy)
            disk.write_atomically(file, data)
        except OSError as error:
            raise ReefError(f"cannot change {path}: {error.strerror}", remedy) from error
        self._written[path] = data


def _stop(cases: Sequence[Case], why: str) -> None:
    for case in cases:
        if case.is_removable:
            case.obstacle = why


def _bears_on(case: Case, changed: Sequence[_Open]) -> bool:
    """Is it on the line of one of them, or did it hide one of them or a twin?"""
    lines = {case.directive.line, *(finding.line for finding in case.hidden)}
    twins = {(f.source, f.report.code) for f in case.hidden if f.anchor.rank[1] > 1}
    return any(each.line in lines or (each.source, each.code) in twins for each in changed)


def _open_in(view: View, dropped: Mapping[str, Sequence[int]]) -> Counter[_Open]:
    return Counter(
        _Open(path, _old_line(f.line, dropped.get(path, ())), f.source, f.report.code, f.match_id)
        for f in view.findings
        if f.is_unresolved
        for path in [f.report.path]
    )


def _old_line(line: int, dropped: Sequence[int]) -> int:
    # The line after the nth dropped one has moved up by n.
    return line + bisect_left(range(len(dropped)), line + 1, key=lambda n: dropped[n] - n)


def _covered_in(view: View) -> set[tuple[str, str]]:
    return {
        (results.source_key.source, path)
        for results in view.state.local
        for path in results.files
        if results.has_analyzed(path)
    }
