"""Work out which findings or acks a user means."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Generic, TypeVar

from reef_lsp.engine.sources import file_anchors
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding

T = TypeVar("T")

LOCATION = re.compile(r"(?P<path>.+?):(?P<line>\d{1,9})(?::(?P<code>.+))?", re.DOTALL)
_SHORTEST = 4  # digits; fewer could be a slip


class ById(Generic[T]):
    """Finds things by an id or its start, with or without the `find_` or `ack_` in front."""

    def __init__(self, items: Iterable[tuple[str, T]]) -> None:
        self._items = defaultdict(list)
        for id_, item in items:
            for spelling in {id_, id_.rpartition("_")[2]}:
                self._items[spelling].append(item)
        self._ids = sorted(self._items)

    def find(self, prefix: str) -> list[T]:
        """All under the one id that starts so."""
        if len(prefix.rpartition("_")[2]) < _SHORTEST:
            return []
        at = bisect_left(self._ids, prefix)
        ids = [id_ for id_ in self._ids[at : at + 2] if id_.startswith(prefix)]
        if len(ids) > 1:
            raise ReefError(f"more than one id starts with {prefix}", "Give more of it.")
        return self._items[ids[0]] if ids else []


class Targets:
    def __init__(self, findings: Sequence[Finding]) -> None:
        self._findings = findings
        self._by_whole_id = {finding.id: finding for finding in findings}
        self._by_path = defaultdict(list)
        for finding in findings:
            self._by_path[finding.report.path].append(finding)

    def find(self, target: str) -> list[Finding]:
        """A `findingId`, a `matchBasedId`, the start of one, or `PATH:LINE[:CODE]`."""
        location = LOCATION.fullmatch(target)
        if location is None:
            whole = self._by_whole_id.get(target)
            return [whole] if whole else self._by_id.find(target)
        line, code = int(location["line"]), location["code"]
        in_file = self._by_path.get(location["path"], [])
        if code is not None:
            # `PATH:LINE:COLUMN` is how findings are printed, so people paste that too.
            by_code = [finding for finding in in_file if finding.report.code == code]
            in_file = by_code or [f for f in in_file if str(f.column) == code and f.line == line]
        return [finding for finding in in_file if finding.line == line]

    @cached_property
    def _by_id(self) -> ById[Finding]:
        file_anchors.prepare(self._findings)
        return ById((id_, f) for f in self._findings for id_ in (f.id, f.match_id))


def unknown(target: str, what: str = "finding") -> ReefError:
    listing = "reef acks" if what == "ack" else "reef check"
    return ReefError(f"no {what} matches {target}", f"`{listing}` lists them with their ids.")


def the_one(target: str, findings: Sequence[Finding]) -> Finding:
    """One target is one review, so it must not cover two findings."""
    if not findings:
        raise unknown(target)
    places = {(f.match_id, f.line, f.column): f for f in reversed(findings)}
    if len(places) > 1:
        listed = ", ".join(f"{f.id} ({f.report.code}, column {f.column})" for f in findings[:8])
        raise ReefError(f"{target} matches {len(places)} findings: {listed}", "Name them by id.")
    return findings[0]
