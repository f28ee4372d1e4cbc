"""The change since a review. An ack holds no source text, so the old code has to come from git."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from msgspec.structs import replace

from reef_lsp.acks.anchoring import reviewed_span
from reef_lsp.acks.folder import ACKS_FOLDER
from reef_lsp.anchors.document import Document, open_document
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review.ack_places import sites_in
from reef_lsp.engine.review.reviewed_flow import flow_at
from reef_lsp.files import git
from reef_lsp.files.text import Text
from reef_lsp.model.ack import Ack, Cause, Lapse, Scope
from reef_lsp.model.anchor import Site
from reef_lsp.model.finding import Finding
from reef_lsp.model.flow import Flow

_OF_CODE = (Cause.CODE_CHANGED, Cause.CONTEXT_CHANGED, Cause.MEASURE_GREW)
_MAX_LINES = 40

_Versions = tuple[Sequence[str], Sequence[str]]  # a file's lines at the review, and now
_Edit = tuple[str, int, int, int, int]  # as difflib gives it


class ReviewDiffs:
    def __init__(self, view: View) -> None:
        self._view = view
        self._root = view.state.disk.root
        self._versions: dict[object, tuple[Document, list[Site]] | None] = {}

    def since_review(self, finding: Finding) -> list[str]:
        """Lines of a diff; none if git lacks the reviewed version, or the code is not the cause."""
        if finding.lapse is None or finding.lapse.cause not in _OF_CODE:
            return []
        lapse = finding.lapse
        lines = self._of_flow(finding, lapse.ack) if lapse.changes else []
        lines = lines or self._of_file(finding, lapse)
        return lines if len(lines) <= _MAX_LINES else [*lines[:_MAX_LINES], "..."]

    def _of_flow(self, finding: Finding, ack: Ack) -> list[str]:
        """The edits, in any file, that touch a place which the ack watches or would now."""
        versions = (flow_at(self._view, commit, ack, finding) for commit in self._commits(ack))
        if (reviewed := next(filter(None, versions), None)) is None:
            return []
        (tree, old), new = reviewed, self._view.flow_of(finding)
        here, lines = finding.report.path, []
        gone, come = _only_in(old, new, {ack.path: here}), _only_in(new, old, {})
        for path in dict.fromkeys([*come, *gone]):
            before = tree.text(ack.path if path == here else path) or Text("")
            if not (both := self._both(path, before, ack, finding)):
                continue
            for hunk in _hunks(both[0]):
                edits = [edit for edit in hunk if edit[0] != "equal"]
                if any(
                    gone[path] & {*range(e[1], e[2])} or come[path] & {*range(e[3], e[4])}
                    for e in edits
                ):
                    lines += [f"@@ {path}:{edits[0][3] + 1}", *_drawn(hunk, both[1])]
        return lines

    def _of_file(self, finding: Finding, lapse: Lapse) -> list[str]:
        path, ack = finding.report.path, lapse.ack
        if ack.scope is Scope.FLOW and lapse.cause is Cause.CONTEXT_CHANGED:
            return []  # any version with the same statement would pass for the reviewed one
        now, reviewed = self._view.relocator.document(path), self._reviewed(ack)
        both = self._both(path, reviewed[0].text, ack, finding) if reviewed else None
        if now is None or reviewed is None or both is None:
            return []
        old, new = reviewed[1], now.site(reviewed_span(finding.report.span, finding.anchor))
        if lapse.cause is Cause.CODE_CHANGED:
            return _diff(*both, old.lines, new.lines)
        before, after = both[0]
        inside = _diff(*both, old.scope_lines, new.scope_lines)
        return inside or _diff(*both, (1, len(before)), (1, len(after)))

    def _both(
        self, path: str, before: Text, ack: Ack, finding: Finding
    ) -> tuple[_Versions, _Versions] | None:
        """The real lines and the masked ones. None for a file that may not be quoted."""
        masks = self._view.masks
        after, shown = self._view.text(path), masks.text(path)
        if after is None or shown is None:
            return None
        there = replace(finding, report=replace(finding.report, path=path))
        earlier = masks.earlier_lines(before.lines, ack, there)
        return (before.lines, after.lines), (earlier, shown.lines)

    def _commits(self, ack: Ack) -> list[str]:
        """Those that may have the code as it was reviewed."""
        files = self._view.state.ack_set.files_of[ack.id]
        added = next((self._added_in[file] for file in files if file in self._added_in), None)
        return [added, f"{added}^"] if added else ["HEAD"]

    def _reviewed(self, ack: Ack) -> tuple[Document, Site] | None:
        for commit in self._commits(ack):
            document, sites = self._version(commit, ack) or (None, [])
            fitting = [site for site in sites if _was_reviewed(ack, site)]
            in_place = [site for site in fitting if site.anchor.block == ack.anchor.block]
            if document and fitting:
                return document, (in_place or fitting)[0]
        return None

    def _version(self, commit: str, ack: Ack) -> tuple[Document, list[Site]] | None:
        path, key = ack.path, (commit, ack.path, ack.algorithm)
        if key not in self._versions:
            data = git.file_at(self._root, commit, path)
            version = None
            if data is not None:
                document = open_document(path, Text.decode(data), algorithm=ack.algorithm)
                version = document, [site for _, site in sites_in(document)]
            self._versions[key] = version
        return self._versions[key]

    @cached_property
    def _added_in(self) -> dict[str, str]:
        """The commit that added each ack file."""
        options = (
            "--diff-filter=A",
            "--no-renames",
            "--no-show-signature",
            "--name-only",
            "--relative",
        )
        log = git.ask(self._root, "log", *options, "--format=%x00%H", "--", ACKS_FOLDER)
        commits = (part.split() for part in os.fsdecode(log or b"").split("\0") if part)
        return {file: commit for commit, *files in commits for file in files}


def _was_reviewed(ack: Ack, site: Site) -> bool:
    found, wanted = site.anchor, ack.anchor
    if (found.statement, found.symbol) != (wanted.statement, wanted.symbol):
        return False
    if ack.scope is Scope.FUNCTION:
        return found.context == wanted.context
    return wanted.measure is None or found.body == wanted.body


def _only_in(flow: Flow, other: Flow, moved: Mapping[str, str]) -> dict[str, set[int]]:
    """By file, the lines of the places that `other` lacks, counted from 0."""
    same = {place.digest for place in other.watched}
    lines: dict[str, set[int]] = defaultdict(set)
    for place in flow.watched:
        if place.digest not in same:
            first, last = place.lines
            lines[moved.get(place.path, place.path)].update(range(first - 1, last))
    return lines


def _diff(
    real: _Versions, masked: _Versions, old: tuple[int, int], new: tuple[int, int]
) -> list[str]:
    """Compares the real lines, so that a changed secret counts, and shows the masked ones."""
    earlier, later = slice(old[0] - 1, old[1]), slice(new[0] - 1, new[1])
    lines: list[str] = []
    for hunk in _hunks((real[0][earlier], real[1][later])):
        lines += ["..."] if lines else []
        lines += _drawn(hunk, (masked[0][earlier], masked[1][later]))
    return lines


def _hunks(versions: _Versions) -> Iterable[Sequence[_Edit]]:
    import difflib  # few commands get this far

    return difflib.SequenceMatcher(None, *versions).get_grouped_opcodes(1)


def _drawn(hunk: Sequence[_Edit], versions: _Versions) -> Iterator[str]:
    before, after = versions
    for kind, start, end, new_start, new_end in hunk:
        is_same = kind == "equal"
        yield from () if is_same else (f"-{line}"[:300] for line in before[start:end])
        yield from (f"{' ' if is_same else '+'}{line}"[:300] for line in after[new_start:new_end])
