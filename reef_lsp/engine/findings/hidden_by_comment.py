"""Adopted acks whose finding is still hidden by the comment that they were made from.

Such an ack is not unused, though no run reports its finding. Nor may it cover, or lapse on, what
is reported in its stead: that would be a copy, or a neighbour, which nobody reviewed.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from reef_lsp.acks.match import clues
from reef_lsp.acks.match.candidates import CandidateIndex, ScopeId
from reef_lsp.acks.match.placement import Placement
from reef_lsp.analyzers.own_baselines import own_baselines
from reef_lsp.analyzers.suppressions import CommentReader, Directive
from reef_lsp.engine.findings import suppressions
from reef_lsp.engine.findings.relocate import Relocator
from reef_lsp.model.ack import Ack
from reef_lsp.model.anchor import Anchor, Reviewed

_Statements = dict[tuple[str, str], list[Anchor]]  # by source, and the statement's digest


class HiddenByComment:
    def __init__(self, relocator: Relocator, index: CandidateIndex) -> None:
        self._relocator = relocator
        self._index = index
        self._files: dict[str, _Statements] = {}
        self._directives: dict[str, list[Directive]] = {}
        self._sees_all = any(s.analyzer.setup.ignore_comments for s in relocator.state.local)

    def set_aside(self, acks: Sequence[Ack], placements: Sequence[Placement]) -> list[Placement]:
        """The placements, with no home for an ack that must not bear on the findings there."""
        return [
            Placement(None, placement.code)
            if ack.adopted
            and placement.scope_id
            and self._index.in_scope(ack.source, placement.code, placement.scope_id)
            and self.is_hidden(ack, placement)
            else placement
            for ack, placement in zip(acks, placements, strict=True)
        ]

    def is_hidden(self, ack: Ack, placement: Placement) -> bool:
        if not ack.adopted or self._sees_all:
            return False
        home, own = placement.scope_id, (ack.path, ack.anchor.symbol)
        if home and self._is_hidden_at(ack, placement.code, home):
            return True
        if home == own and (placement.candidate_id or self._index.candidates.has_symbol(*own)):
            return False
        # Its function has moved or has another name, and the comment may have gone with it.
        return any(
            clues.same_siblings(ack.anchor, anchor)
            and self._is_hidden_at(ack, placement.code, (path, anchor.symbol))
            for path in self._commented
            for anchor in self._equal_statements(ack, path)
        )

    def _is_hidden_at(self, ack: Ack, code: str, home: ScopeId) -> bool:
        equal = [a for a in self._equal_statements(ack, home[0]) if a.symbol == home[1]]
        members = self._index.twins(ack.source, code, home, ack.anchor).members
        twins = [place.anchor for _, place in members]
        # Twins can share a statement, as the long lines of one string do.
        if equal and 0 < len(twins) < ack.anchor.rank[1] and self._has_comment(ack, code, home):
            return True
        if not (equal or twins) and ack.anchor.reviewed is Reviewed.ELEMENT:
            return bool(self._naming(ack, code, home[0]))  # it outlasts edits to its statement
        reported = (twin.block for twin in twins if twin.statement == ack.anchor.statement)
        hidden = Counter(anchor.block for anchor in equal) - Counter(reported)
        # With an unreported twin about, only code that is quite as it was can be told from it.
        own = ack.anchor.body, ack.anchor.block
        is_reported = own[1] not in hidden and any((t.body, t.block) == own for t in twins)
        return bool(hidden) and not is_reported

    def _has_comment(self, ack: Ack, code: str, home: ScopeId) -> bool:
        if ack.source in self._baselining(home[0]):
            return True
        document = self._relocator.document(home[0])
        return document is not None and any(
            (anchor.statement, anchor.symbol) == (ack.anchor.statement, home[1])
            for directive in self._naming(ack, code, home[0])
            for anchor in [document.site(document.text.line_span(directive.target)).anchor]
        )

    def _naming(self, ack: Ack, code: str, path: str) -> list[Directive]:
        return [d for d in self._directives_in(path) if d.names(code, ack.source) is not None]

    def _baselining(self, path: str) -> set[str]:
        """The analyzers whose own baseline has this file. That hides findings as a comment does."""
        name = path.rpartition("/")[2]
        return {source for source, text in self._own_baselines if f'{name}"' in text}

    def _directives_in(self, path: str) -> list[Directive]:
        if path not in self._directives:
            text = self._relocator.tree.text(path)
            has_any = text and self._reader.may_have_any(text)
            document = self._relocator.document(path) if has_any else None
            self._directives[path] = self._reader.directives_in(path, document) if document else []
        return self._directives[path]

    def _equal_statements(self, ack: Ack, path: str) -> Sequence[Anchor]:
        """None, unless the file has a comment that could hide the ack's finding."""
        if path not in self._files:
            found = self._files[path] = defaultdict(list)
            sources = {reader for found in self._directives_in(path) for reader in found.readers}
            sources |= self._baselining(path)
            if sources and (document := self._relocator.document(path)):
                for anchor in document.look_alikes(self._sought):
                    for source in sources:
                        found[source, anchor.statement].append(anchor)
        return self._files[path].get((ack.source, ack.anchor.statement), ())

    @cached_property
    def _own_baselines(self) -> list[tuple[str, str]]:
        relocator = self._relocator
        return [
            (source.name, text.content)
            for source in relocator.state.local
            for path in own_baselines(source.analyzer)
            if (text := relocator.tree.text(path))
        ]

    @cached_property
    def _reader(self) -> CommentReader:
        return CommentReader(self._relocator.state.settings)

    @cached_property
    def _sought(self) -> set[str]:
        return {ack.anchor.statement for ack in self._relocator.state.ack_set.acks if ack.adopted}

    @cached_property
    def _commented(self) -> list[str]:
        return list(suppressions.sources_by_file(self._relocator.state))
