"""Put off the flows that a keystroke has most likely not changed, as each takes milliseconds.

A flow is kept if its function and its watched lines stand, and the edit names nothing that it
rests on. An alias can still reach it, so whoever is given a kept flow must ask again, exactly.
"""

import keyword
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from reef_lsp.anchors.document import open_document
from reef_lsp.engine.findings.flow_cache import FindingFlows
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.files.text import Text
from reef_lsp.model.finding import Finding
from reef_lsp.model.flow import Flow

_WORD = re.compile(r"[^\W\d]\w*")
_FIELD = re.compile(r"(?:\.|->|@)(\w+)")
_NO_NAMES = {*keyword.kwlist, "self", "this", "const", "let", "var", "func", "function"}


class _Traced(NamedTuple):
    flow: Flow
    lines: frozenset[int]  # that it watches in its own file
    names: frozenset[str]  # by which code outside its function can reach it


class FileTrace(NamedTuple):
    """The exact flows in one version of a file."""

    text: Text
    flows: Mapping[object, _Traced]
    others: Mapping[str, str | None]  # the digests of the other files that they rest on


class KeptFlows(FindingFlows):
    """For the findings in `path`. Without `earlier`, every flow is exact."""

    def __init__(self, state: WorkspaceState, path: str, earlier: FileTrace | None) -> None:
        super().__init__(state.tree, state.store)
        is_valid = earlier and all(state.tree.digest(p) == d for p, d in earlier.others.items())
        self._earlier = earlier if is_valid else None
        self._path, self._text = path, state.buffers[path]
        self._exact: list[Finding] = []
        self.is_exact = True

    def prepare(self, findings: Iterable[Finding], *, whole: bool = False) -> None:
        due = [finding for finding in findings if whole or not self._kept(finding)]
        self._exact += (finding for finding in due if finding.report.path == self._path)
        super().prepare(due, whole=True)

    def of(self, finding: Finding, *, whole: bool = True) -> Flow:
        return (not whole and self._kept(finding)) or super().of(finding, whole=whole)

    def trace(self, known: FileTrace | None) -> FileTrace | None:
        """To keep flows from next time. None unless all that were asked for are exact."""
        if not (self.is_exact and self._exact):
            return None
        others = {path: self._tree.digest(path) for path in self.consulted - {self._path}}
        text, flows = self._text, {}
        if known and (known.text.content, known.others) == (text.content, others):
            return known
        document = open_document(self._path, text, being_typed=True)
        for finding in self._exact:
            flow, (first, last) = (
                super().of(finding),
                document.site(finding.report.span).scope_lines,
            )
            own = (place.lines for place in flow.watched if place.path == self._path)
            lines = frozenset(n for low, high in own for n in range(low, high + 1))
            names = {*_WORD.findall(finding.anchor.symbol)}
            for number in lines:
                names.update(
                    (_FIELD if first <= number <= last else _WORD).findall(text.line(number))
                )
            flows[_key(finding)] = _Traced(flow, lines, frozenset(names - _NO_NAMES))
        return FileTrace(text, flows, others)

    def _kept(self, finding: Finding) -> Flow | None:
        if self._earlier is None or (known := self._earlier.flows.get(_key(finding))) is None:
            return None
        lines, words = self._edit
        if not (known.lines.isdisjoint(lines) and known.names.isdisjoint(words)):
            return None
        self.is_exact = False
        self.consulted.update(self._earlier.others)
        return known.flow

    @cached_property
    def _edit(self) -> tuple[frozenset[int], frozenset[str]]:
        """From the first to the last line that differs: their old numbers, and all their words."""
        old, new = self._earlier.text.lines if self._earlier else [], self._text.lines
        start = _shared(old, new)
        tail = _shared(old[start:][::-1], new[start:][::-1])
        changed = "\n".join([*old[start : len(old) - tail], *new[start : len(new) - tail]])
        return frozenset(range(start + 1, len(old) - tail + 1)), frozenset(_WORD.findall(changed))


def _shared(old: list[str], new: list[str]) -> int:
    """How many lines they start with alike."""
    pairs = enumerate(zip(old, new, strict=False))
    return next((n for n, (one, other) in pairs if one != other), min(len(old), len(new)))


def _key(finding: Finding) -> object:
    anchor = finding.anchor
    return finding.report.path, anchor.symbol, anchor.content, anchor.context, anchor.rank
