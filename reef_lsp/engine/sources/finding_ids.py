"""Give each new report the identity of the finding that it continues.

This is generous, as it only carries an id and a date. Whether an ack holds is decided elsewhere.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property

from reef_lsp.engine.sources import file_anchors
from reef_lsp.files.disk import digest_of
from reef_lsp.model.finding import AnchoredReport, StoredFinding
from reef_lsp.model.report import Span
from reef_lsp.model.run import SourceKey

_NOWHERE = Span(0, 0, 0, 0)

Key = Callable[[AnchoredReport], Hashable]
Resolved = Callable[[Collection[str]], Sequence[StoredFinding]]

# Closest first. The rule is always part of the key. Only the first needs no anchor.
_SAME_REPORT: Sequence[Key] = (
    lambda s: (s.report.path, s.report.span, s.report.message, s.digest),
)
_SAME_PLACE: Sequence[Key] = (
    lambda s: (s.match_id, s.anchor.block, s.anchor.rank),
    lambda s: (s.report.path, s.anchor.content, s.anchor.symbol, s.anchor.block),
    lambda s: (s.report.path, s.anchor.content, s.anchor.symbol),
)
_MOVED: Sequence[Key] = (
    lambda s: (s.anchor.content, s.anchor.symbol, s.anchor.body, s.report.path.rpartition("/")[2]),
    lambda s: (s.anchor.content, s.anchor.body),
    lambda s: (s.anchor.content, s.anchor.symbol, s.report.path.rpartition("/")[2]),
)
_EDITED: Sequence[Key] = (
    lambda s: (s.report.path, s.anchor.content),
    lambda s: (s.anchor.content, s.anchor.symbol),
    lambda s: (s.report.path, s.anchor.symbol, s.anchor.statement),
    lambda s: (s.report.path, s.anchor.symbol, s.anchor.block, s.report.message),
    lambda s: (s.report.path, s.anchor.symbol, s.report.message),
    lambda s: s.anchor.content,
)


class FindingIds:
    def __init__(self, source_key: SourceKey, anchored_reports: Sequence[AnchoredReport]) -> None:
        self._source_key = source_key
        self._anchored_reports = anchored_reports
        self._waiting = list(range(len(anchored_reports)))
        self._continued: dict[int, StoredFinding] = {}

    def track(
        self,
        settled: Sequence[StoredFinding],
        unsettled: Sequence[StoredFinding],
        resolved: Resolved | None,
    ) -> list[StoredFinding]:
        """Returns the `settled` findings that nothing continues, which are now resolved.

        `unsettled` ones stand whatever the run says, so only their exact selves continue them.
        `resolved` looks up resolved findings by the digest of their code, for those that are back.
        """
        unsettled = self._pair(unsettled, _SAME_REPORT)
        settled = self._pair(settled, _SAME_REPORT)
        rules = {finding.anchored.report.code for finding in (*settled, *unsettled)}
        waiting = [self._anchored_reports[index] for index in self._waiting]
        compared = (each for each in waiting if resolved or each.report.code in rules)
        file_anchors.prepare([*compared, *(finding.anchored for finding in settled)])
        self._pair(unsettled, _SAME_PLACE)
        left = self._pair(settled, (*_SAME_PLACE, *_MOVED))
        if self._waiting and resolved:
            codes = {self._anchored_reports[index].anchor.code for index in self._waiting}
            self._pair(resolved(codes), (*_SAME_PLACE, *_MOVED))
        return self._pair(self._pair_as_first_seen(left), _EDITED)

    def findings(
        self,
        now: str,
        taken: Callable[[], Collection[str]],
        shown: Mapping[str, Sequence[StoredFinding]],
    ) -> list[StoredFinding]:
        """`shown` has this source's findings, by path, that are known elsewhere, as in a buffer."""
        known = self._ids_among(shown)
        used = {*taken(), *(f.id for f in self._continued.values())} if self._waiting else set()
        findings = {
            index: StoredFinding(earlier.id, self._anchored_reports[index], earlier.created_at, now)
            for index, earlier in self._continued.items()
        }
        # The known ones come first, or a new finding could take the id of one.
        for index in dict.fromkeys([*known, *self._waiting]):
            id_ = known.get(index) or self._first_ids[index]
            while id_ in used:
                id_ = _id(id_)
            used.add(id_)
            findings[index] = StoredFinding(id_, self._anchored_reports[index], now, now)
        return [findings[index] for index in sorted(findings)]

    @cached_property
    def _first_ids(self) -> list[str]:
        """From the flagged line, so that two clones mostly agree on them without an anchor."""
        by_text, ids = defaultdict[str, list[int]](list), [""] * len(self._anchored_reports)
        for index, it in enumerate(self._anchored_reports):
            text = f"{it.report.path}\0{it.report.code}\0{it.snippet or it.report.message}"
            by_text[text].append(index)
        salt = str(self._source_key)
        for text, group in by_text.items():
            lines = [(self._anchored_reports[i].report.span or _NOWHERE).line for i in group]
            # By a count alone, a new copy of a line would get the id that the first has elsewhere.
            is_repeated = min(lines) != max(lines)
            for count, (index, line) in enumerate(zip(group, lines, strict=True), 1):
                place = f" of {len(group)} at {line}" if is_repeated else ""
                ids[index] = _id(f"{salt}\0{text}\0{count}{place}")
        return ids

    def _ids_among(self, shown: Mapping[str, Sequence[StoredFinding]]) -> dict[int, str]:
        """Those of the new findings, by index."""
        reports = self._anchored_reports
        other = FindingIds(self._source_key, reports)
        other._waiting = [index for index in self._waiting if reports[index].report.path in shown]
        paths = {reports[index].report.path for index in other._waiting}
        other._pair((f for p in paths for f in shown[p]), (*_SAME_REPORT, lambda s: s.match_id))
        return {index: finding.id for index, finding in other._continued.items()}

    def _pair_as_first_seen(self, earlier: Sequence[StoredFinding]) -> list[StoredFinding]:
        """An id comes from the first report, which a branch switch can bring back."""
        left = {finding.id: finding for finding in earlier}
        for index in self._waiting if left else ():
            if found := left.pop(self._first_ids[index], None):
                self._continued[index] = found
        self._waiting = [index for index in self._waiting if index not in self._continued]
        return list(left.values())

    def _pair(self, earlier: Iterable[StoredFinding], keys: Sequence[Key]) -> list[StoredFinding]:
        left = sorted(earlier, key=lambda finding: finding.anchored.report.span or _NOWHERE)
        for key in keys:
            if not (left and self._waiting):
                break
            # Only rules that both sides have are compared, as a key may take a parse.
            rules = {self._anchored_reports[index].report.code for index in self._waiting}
            rules &= {finding.anchored.report.code for finding in left}
            queues = defaultdict[Hashable, deque[StoredFinding]](deque)
            for finding in left:
                code = finding.anchored.report.code
                queues[code, code in rules and key(finding.anchored)].append(finding)
            waiting = []
            for index in self._waiting:
                anchored = self._anchored_reports[index]
                code = anchored.report.code
                if code in rules and (queue := queues.get((code, key(anchored)))):
                    self._continued[index] = queue.popleft()
                else:
                    waiting.append(index)
            self._waiting = waiting
            left = [finding for queue in queues.values() for finding in queue]
        return left


def _id(seed: str) -> str:
    return "find_" + digest_of(seed.encode(errors="replace"))[:16]
