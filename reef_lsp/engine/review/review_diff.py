"""The change since a review. An ack holds no source text, so the old code has to come from git."""

import os
from collections.abc import Sequence
from functools import cached_property

from reef_lsp.acks.folder import ACKS_FOLDER
from reef_lsp.anchors.document import Document, open_document
from reef_lsp.engine.findings.view import View
from reef_lsp.files import git
from reef_lsp.files.text import Text
from reef_lsp.model.ack import Ack, Cause, Scope
from reef_lsp.model.anchor import Site
from reef_lsp.model.finding import Finding

_OF_CODE = (Cause.CODE_CHANGED, Cause.CONTEXT_CHANGED, Cause.MEASURE_GREW)
_MAX_LINES = 40

_Versions = tuple[Sequence[str], Sequence[str]]  # a file's lines at the review, and now


class ReviewDiffs:
    def __init__(self, view: View) -> None:
        self._view = view
        self._root = view.state.disk.root
        self._versions: dict[tuple[str, str], tuple[Document, list[Site]] | None] = {}

    def since_review(self, finding: Finding) -> list[str]:
        """Lines of a diff; none if git lacks the reviewed version, or the code is not the cause."""
        if finding.lapse is None or finding.lapse.cause not in _OF_CODE:
            return []
        now, reviewed = (
            self._view.relocator.document(finding.report.path),
            self._reviewed(finding.lapse.ack),
        )
        shown = self._view.masks.text(finding.report.path)
        if now is None or reviewed is None or shown is None:
            return []
        (then, old), new = reviewed, now.site(finding.report.span)
        before, after = then.text.lines, now.text.lines
        masked = self._view.masks.earlier_lines(before, finding.lapse.ack, finding), shown.lines
        if finding.lapse.cause is Cause.CODE_CHANGED:
            return _diff((before, after), masked, old.lines, new.lines)
        inside = _diff((before, after), masked, old.scope_lines, new.scope_lines)
        return inside or _diff((before, after), masked, (1, len(before)), (1, len(after)))

    def _reviewed(self, ack: Ack) -> tuple[Document, Site] | None:
        files = self._view.state.ack_set.files_of[ack.id]
        added = next((self._added_in[file] for file in files if file in self._added_in), None)
        for commit in [added, f"{added}^"] if added else ["HEAD"]:
            document, sites = self._version(commit, ack.path) or (None, [])
            fitting = [site for site in sites if _was_reviewed(ack, site)]
            in_place = [site for site in fitting if site.anchor.block == ack.anchor.block]
            if document and fitting:
                return document, (in_place or fitting)[0]
        return None

    def _version(self, commit: str, path: str) -> tuple[Document, list[Site]] | None:
        if (commit, path) not in self._versions:
            data = git.file_at(self._root, commit, path)
            version = None
            if data is not None:
                text = Text.decode(data)
                document = open_document(path, text)
                starts = (text.line_span(n) for n, line in enumerate(text.lines, 1) if line.strip())
                spans = [
                    None,
                    *(text.word_span(s.line, s.column) for s in starts),
                    *document.comments(),
                ]
                version = document, [document.site(span) for span in spans]
            self._versions[commit, path] = version
        return self._versions[commit, path]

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


def _diff(
    real: _Versions, masked: _Versions, old: tuple[int, int], new: tuple[int, int]
) -> list[str]:
    """Compares the real lines, so that a changed secret counts, and shows the masked ones."""
    import difflib  # few commands get this far

    earlier, later = slice(old[0] - 1, old[1]), slice(new[0] - 1, new[1])
    before, after = masked[0][earlier], masked[1][later]
    lines: list[str] = []
    for hunk in difflib.SequenceMatcher(None, real[0][earlier], real[1][later]).get_grouped_opcodes(
        1
    ):
        lines += ["..."] if lines else []
        for kind, start, end, new_start, new_end in hunk:
            is_same = kind == "equal"
            lines += [] if is_same else [f"-{line}"[:300] for line in before[start:end]]
            lines += [f"{' ' if is_same else '+'}{line}"[:300] for line in after[new_start:new_end]]
    return lines if len(lines) <= _MAX_LINES else [*lines[:_MAX_LINES], "..."]
