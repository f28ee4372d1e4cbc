"""Give each new report the identity of the finding that it continues.

This is generous, as it only carries an id and a date. Whether an ack holds is decided elsewhere.
"""

import hashlib
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence

from reef_lsp.model.finding import AnchoredReport, StoredFinding
from reef_lsp.model.run import SourceKey

Key = Callable[[AnchoredReport], Hashable]

# Closest first. The rule is always part of the key.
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
    # An upgrade of Reef can give the very same report another anchor.
    lambda s: (s.report.path, s.report.span, s.report.message, s.digest),
)


class FindingIds:
    def __init__(self, source_key: SourceKey, anchored_reports: Sequence[AnchoredReport]) -> None:
        self._salt = f"{source_key.imported}/{source_key.category}"
        self._anchored_reports = anchored_reports
        self._waiting = list(range(len(anchored_reports)))
        self._continued: dict[int, StoredFinding] = {}

    def track(
        self,
        settled: Sequence[StoredFinding],
        unsettled: Sequence[StoredFinding],
        resolved: Callable[[Collection[str]], Sequence[StoredFinding]],
    ) -> list[StoredFinding]:
        """Returns the `settled` findings that nothing continues, which are now resolved.

        `unsettled` ones stand whatever the run says, so only their exact selves continue them.
        `resolved` looks up resolved findings by the digest of their code, for those that are back.
        """
        self._pair(unsettled, _SAME_PLACE)
        left = self._pair(settled, (*_SAME_PLACE, *_MOVED))
        if self._waiting:
            earlier = resolved(
                {self._anchored_reports[index].anchor.code for index in self._waiting}
            )
            self._pair(earlier, (*_SAME_PLACE, *_MOVED))
        return self._pair(self._pair_as_first_seen(left), _EDITED)

    def findings(
        self,
        now: str,
        taken: Callable[[Collection[str]], Collection[str]],
        known_ids: Mapping[str, str],
    ) -> list[StoredFinding]:
        """`known_ids` has the ids, by match id, that an editor has shown for unsaved text."""
        wanted = {}
        for index in self._waiting:
            match_id = self._anchored_reports[index].match_id
            wanted[index] = known_ids.get(match_id) or _id(self._salt, match_id)
        used = {finding.id for finding in self._continued.values()}
        while wanted:
            clashing, retry = taken(list(wanted.values())), {}
            for index, id_ in wanted.items():
                if id_ in clashing or id_ in used:
                    retry[index] = _id(id_, str(index))
                else:
                    used.add(id_)
                    self._continued[index] = StoredFinding(
                        id_, self._anchored_reports[index], now, now
                    )
            wanted = retry
        return [
            StoredFinding(earlier.id, self._anchored_reports[index], earlier.created_at, now)
            for index, earlier in sorted(self._continued.items())
        ]

    def _pair_as_first_seen(self, earlier: Sequence[StoredFinding]) -> list[StoredFinding]:
        """An id comes from the first report, which a branch switch can bring back."""
        left = {finding.id: finding for finding in earlier}
        for index in self._waiting if left else ():
            if found := left.pop(_id(self._salt, self._anchored_reports[index].match_id), None):
                self._continued[index] = found
        self._waiting = [index for index in self._waiting if index not in self._continued]
        return list(left.values())

    def _pair(self, earlier: Iterable[StoredFinding], keys: Sequence[Key]) -> list[StoredFinding]:
        left = sorted(earlier, key=lambda finding: finding.anchored.anchor.rank)
        for key in keys:
            if not (left and self._waiting):
                break
            queues = defaultdict[Hashable, deque[StoredFinding]](deque)
            for finding in left:
                queues[finding.anchored.report.code, key(finding.anchored)].append(finding)
            waiting = []
            for index in self._waiting:
                anchored = self._anchored_reports[index]
                if queue := queues.get((anchored.report.code, key(anchored))):
                    self._continued[index] = queue.popleft()
                else:
                    waiting.append(index)
            self._waiting = waiting
            left = [finding for queue in queues.values() for finding in queue]
        return left


def _id(*parts: str) -> str:
    return "find_" + hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]
