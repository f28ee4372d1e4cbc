"""Remove adopted and dead comments, and put back whatever changes the open findings.

So a comment stays if the words that are left would make its line too long, if the analyzer reports
it as unused, or if an identical statement after it has an open finding, whose id would change.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from reef_lsp.analyzers.suppressions import Directive
from reef_lsp.engine.adoption import uncommenting
from reef_lsp.engine.adoption.attribution import Case, ForeignBaseline
from reef_lsp.engine.adoption.reformatting import Reformatter
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.fixing.edits import encoded_like
from reef_lsp.engine.sources.running import Progress
from reef_lsp.engine.workspace import Workspace
from reef_lsp.files import disk
from reef_lsp.files.line_map import LineMap
from reef_lsp.files.text import Text
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding

_CHANGES_FINDINGS = "removing it would change the open findings"
_TRIES_BY_LINE = 2  # after which a file that still differs gets all its comments back


class _Open(NamedTuple):
    path: str
    source: str
    code: str
    match_id: str


def remove(
    workspace: Workspace,
    before: View,
    cases: Sequence[Case],
    baselines: Sequence[ForeignBaseline],
    on_progress: Progress | None,
) -> None:
    """Sets `is_removed` or `obstacle` on each case that is removable, and on each baseline."""
    files = _Files(before, cases, baselines)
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
    for baseline in baselines:
        baseline.is_emptied = not baseline.obstacle


def removals(cases: Sequence[Case]) -> dict[Directive, Sequence[str]]:
    """The directives of one file to change, each with the rules that it keeps."""
    going = [case for case in cases if case.is_removable]
    ends = {case.end for case in going} - {case.end for case in cases if not case.is_removable}
    kept = {case.directive: [r for r in case.rules if r in case.doubts] for case in going}
    return {**kept, **{end: () for end in ends if end}}


class _Files:
    def __init__(
        self, before: View, cases: Sequence[Case], baselines: Sequence[ForeignBaseline]
    ) -> None:
        self._tree = before.state.disk
        self._baselines = baselines
        self._cases: dict[str, list[Case]] = defaultdict(list)
        for case in cases:
            self._cases[case.path].append(case)
        paths = [*self._cases, *(baseline.path for baseline in baselines)]
        self._original = {path: self._tree.data(path) or b"" for path in paths}
        self._written = dict(self._original)
        self._made: dict[str, object] = {}  # the removals that each file has now
        self._reformatter = cache(partial(Reformatter, self._tree.root))
        self._text = cache(lambda path: Text.decode(self._original[path]))
        self._open = _open_in(before)
        self._covered = _covered_in(before)

    def write(self) -> bool:
        """Brings each file to what its cases allow now. False if that changes none."""
        earlier = dict(self._written)
        for path, cases in self._cases.items():
            if self._tree.file(path).is_symlink():
                _stop(cases, "the file is a link")
            if (edits := removals(cases)) != self._made.get(path, {}):
                self._made[path], data = edits, self._without(path, edits)
                if data is None:
                    _stop(cases, "the file's encoding could not be kept")
                self._put(path, self._original[path] if data is None else data)
        for each in self._baselines:
            self._put(each.path, self._original[each.path] if each.obstacle else each.empty)
        return self._written != earlier

    def hold_back(self, after: View, by_line: bool) -> bool:
        """Stops the removals that made a difference. False if there is none."""
        now, edited = _open_in(after), self._edited & self._cases.keys()
        changed = defaultdict(list)
        for key in now.keys() - self._open.keys():
            changed[key.path].append((key, self._old_line(after, now[key])))
        for key in self._open.keys() - now.keys():
            changed[key.path].append((key, self._open[key].line))
        unchecked = self._covered - _covered_in(after)
        sources = {key.source for own in changed.values() for key, _ in own}
        sources |= {source for source, _ in unchecked}
        affected = {*changed, *(path for _, path in unchecked)}
        for baseline in self._baselines:
            flagged = {finding.report.path for finding in baseline.hidden}
            is_suspect = flagged & affected or not affected & edited
            if baseline.source in sources and is_suspect and not baseline.obstacle:
                baseline.obstacle = "emptying it would change the open findings"
                return True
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

    def _without(self, path: str, edits: Mapping[Directive, Sequence[str]]) -> bytes | None:
        original = self._original[path]
        data = uncommenting.without(original, edits) if edits else original
        if data is None or not edits:
            return data
        text = self._reformatter(path, self._text(path)).formatted(Text.decode(data))
        return encoded_like(original, text)

    def _old_line(self, after: View, finding: Finding) -> int:
        """As it was before any comment was removed."""
        path, span = finding.report.path, finding.report.span
        if not (span and path in self._cases and (text := after.text(path))):
            return finding.line
        return LineMap(text.lines, self._text(path).lines).nearest_span(span).line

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


def _bears_on(case: Case, changed: Sequence[tuple[_Open, int]]) -> bool:
    """Is it on the line of one of them, or did it hide one of them or a twin?"""
    lines = {case.directive.line, *(finding.line for finding in case.hidden)}
    twins = {(f.source, f.report.code) for f in case.hidden if f.anchor.rank[1] > 1}
    return any(line in lines or (key.source, key.code) in twins for key, line in changed)


def _open_in(view: View) -> dict[_Open, Finding]:
    unresolved = (finding for finding in view.findings if finding.is_unresolved)
    return {_Open(f.report.path, f.source, f.report.code, f.match_id): f for f in unresolved}


def _covered_in(view: View) -> set[tuple[str, str]]:
    return {
        (results.source_key.source, path)
        for results in view.state.local
        for path in results.files
        if results.has_analyzed(path)
    }
