"""The facade that every surface uses."""

import itertools
import threading
from collections.abc import Collection, Sequence
from datetime import date
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp import evidence
from reef_lsp.acks import policy
from reef_lsp.engine.findings.relocate import Relocator
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review import acking, renew, tickets
from reef_lsp.engine.review.ack_writer import Terms, checked_reason
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.engine.snapshot_builder import SnapshotBuilder
from reef_lsp.engine.sources import buffer_results, importing, running
from reef_lsp.engine.sources.buffer_results import BufferResult
from reef_lsp.engine.sources.recording import record_of
from reef_lsp.files.disk import stamp_of
from reef_lsp.files.paths import find_root, is_within
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree, Overlay
from reef_lsp.model import clock
from reef_lsp.model.ack import Ack, AckKind, InvalidAck, Scope
from reef_lsp.model.errors import ReefError
from reef_lsp.settings import reading, trust
from reef_lsp.settings.home import state_folder
from reef_lsp.store import owner
from reef_lsp.store.chain import Anchoring
from reef_lsp.store.store import Store

_ATTEMPTS = 3  # at a file that keeps changing while it is analyzed


class Verification(Struct, frozen=True):
    chain: evidence.Verdict
    anchoring: Anchoring
    damage: str | None  # for which the store was moved aside as it was opened
    acks: int
    baselined: int
    invalid: list[InvalidAck]

    @property
    def problem(self) -> str | None:
        """Why the history cannot be believed."""
        return self.damage or self.chain.problem or self.anchoring.problem

    @property
    def ok(self) -> bool:
        return not (self.problem or self.invalid)


class Workspace:
    """Every method blocks, and may be called from any thread. Paths are workspace paths.

    `consent` says that a person typed the command. Without it, analyzers that run the project's
    code need `reef trust`. `for_agent` says that the caller is no person: its acks say so, and are
    only proposals unless the settings allow more.
    """

    def __init__(
        self,
        start: Path,
        *,
        consent: bool = False,
        state: Path | None = None,
        for_agent: bool = False,
    ) -> None:
        self._for_agent = for_agent
        self.root = find_root(start)
        self.store = Store(state or state_folder(self.root))
        if state is None:
            owner.record(self.root)
        self.builder = SnapshotBuilder(self.root, self.store, consent)
        self._scans = itertools.count(1)
        self._held: tuple[int, Snapshot | None] = 0, None
        self._holding = threading.Lock()
        # Replaced, never changed, so that a reader on another thread sees one state.
        self._buffers: dict[str, Text] = {}
        self._live: dict[tuple[str, str], BufferResult] = {}

    def snapshot(self, *, rescan: bool = True) -> Snapshot:
        snapshot = self._held[1]
        if rescan or snapshot is None:
            number = next(self._scans)
            try:
                snapshot = self.builder.scan()
            except ReefError:
                self._hold(number, None)  # nothing may go on with settings that are broken now
                raise
            self._hold(number, snapshot)
        return snapshot

    def tree(self, *, rescan: bool = True) -> FileTree:
        """The files as they are now, with the unsaved buffers laid over them."""
        tree, buffers = self.snapshot(rescan=rescan).tree, self._buffers
        return Overlay(tree, buffers) if buffers else tree

    def reread_acks(self) -> None:
        """Take the last look at the disk as it was, with the acks as they are now."""
        with self._holding:
            number, snapshot = self._held
            self._held = number, snapshot and snapshot.with_acks_reread()

    def view(self, paths: Collection[str] | None = None, *, rescan: bool = True) -> View:
        """Runs nothing. Without `rescan`, the last look at disk, store and acks stands."""
        return View(self._relocator(rescan), paths)

    def refresh(
        self,
        paths: Collection[str] | None = None,
        sources: Collection[str] | None = None,
        *,
        force: bool = False,
        on_progress: running.Progress | None = None,
    ) -> None:
        """Run what is stale on disk. An analyzer's failure becomes the state of its source."""
        snapshot = self.snapshot()
        snapshot.require_sources(sources or ())
        for attempt in range(_ATTEMPTS):
            work = [
                (results, due)
                for results in snapshot.local
                if results.may_run and (not sources or results.source_key.source in sources)
                if (due := results.overtaken(paths) if attempt else results.due(paths, force))
            ]
            self.builder.listings.keep_digests(snapshot.tree.listing)
            if not work:
                return
            shown = {
                f.anchored.match_id: f.id for each in self._live.values() for f in each.findings
            }
            running.run_all(work, shown, on_progress)
            snapshot = self.snapshot()

    def check(
        self,
        paths: Collection[str] | None = None,
        sources: Collection[str] | None = None,
        on_progress: running.Progress | None = None,
    ) -> View:
        """Refresh, then view. Also runs on other files, where they bear on an ack in `paths`."""
        self.refresh(paths, sources, on_progress=on_progress)
        view = self.view(paths, rescan=False)
        doubtful = [path for path in view.candidates.doubtful if not is_within(path, paths)]
        if not doubtful:
            return view
        self.refresh(doubtful, sources, on_progress=on_progress)
        return self.view(paths, rescan=False)

    def revision(self) -> object:
        """Differs once any process has changed the store or the trust, or the day has turned."""
        return self.store.revision(), stamp_of(state_folder(self.root) / "trust"), clock.today()

    def set_buffer(self, path: str, text: str) -> None:
        self._buffers = self._buffers | {path: Text(text)}

    def drop_buffer(self, path: str) -> None:
        self._buffers = {other: text for other, text in self._buffers.items() if other != path}
        self._live = {key: result for key, result in self._live.items() if key[1] != path}

    def check_buffer(self, path: str) -> None:
        """Run the analyzers that take unsaved text. If one fails, its findings stay stale."""
        snapshot, text = self.snapshot(rescan=False), self._buffers.get(path)
        if text is None:
            return
        overlay = Overlay(snapshot.tree, {path: text})
        is_saved = not overlay.is_buffer(path)
        if (cause := overlay.problem(path)) and any(s.looks_at(path) for s in snapshot.local):
            raise ReefError(f"{path}: {cause}", "Make it smaller, or `exclude` it.")
        for results in snapshot.local:
            key = results.source_key.source, path
            last = self._live.get(key)
            if is_saved and results.result(path):
                self._live = {k: result for k, result in self._live.items() if k != key}
            elif results.may_run and results.analyzer.takes_buffers and results.looks_at(path):
                if last and last.is_current(results, path, text):
                    continue
                try:
                    result = buffer_results.check(results, path, text, last)
                except ReefError:
                    continue  # the source's status says that it has not checked this text
                self._live = self._live | {key: result}

    def ingest(
        self,
        logs: Sequence[importing.SarifFile],
        paths: Collection[str] | None = None,
        strip_prefixes: Sequence[str] = (),
    ) -> importing.Ingested:
        return importing.ingest(self.store, self.snapshot().tree, logs, paths, strip_prefixes)

    def forget(self, source: str) -> int:
        return importing.forget(self.store, source)

    def ack(
        self,
        targets: Sequence[str],
        reason: str,
        *,
        scope: Scope | None = None,
        expires: str | None = None,
        sources: Collection[str] = (),
        codes: Collection[str] = (),
        sign: bool = False,
        propose: bool = False,
    ) -> list[Ack]:
        """All or nothing. Without targets, acks every open finding of `sources` and `codes`."""
        terms = Terms(checked_reason(reason), scope, _expiry(expires))
        if not (targets or sources or codes):
            raise ReefError("no finding was named", "Give an id or PATH:LINE, or select a rule.")
        relocator = self._relocator(rescan=True)
        targets = [
            relocator.add(tickets.redeem(target, relocator.tree))
            if target.startswith(tickets.PREFIX)
            else target
            for target in targets
        ]
        view = View(relocator, relocator.paths_of(set(targets)))
        findings = acking.chosen(view, targets, sources, codes)
        if self._for_agent:
            return acking.ack_as_agent(view, findings, terms, propose)
        return (
            acking.propose(view, findings, terms)
            if propose
            else acking.ack(view, findings, terms, sign)
        )

    def unack(self, targets: Sequence[str]) -> list[Ack]:
        return acking.unack(self.view(), targets)

    def renew(
        self,
        ack_ids: Sequence[str],
        reason: str | None = None,
        *,
        scope: Scope | None = None,
        expires: str | None = None,
        sign: bool = False,
    ) -> list[Ack]:
        reason = None if reason is None else checked_reason(reason)
        return renew.renew(self.view(), ack_ids, reason, scope, _expiry(expires), sign)

    def approve(self, ack_ids: Sequence[str], *, sign: bool = False) -> list[Ack]:
        return renew.approve(self.view(), ack_ids, sign)

    def verify(self) -> Verification:
        ack_set = self.snapshot().ack_set
        baselined = sum(ack.kind is AckKind.BASELINE for ack in ack_set.acks)
        with self.store.reading():
            chain = evidence.verify_chain(self.store.chain.entries())
            runs = [run.number for run in self.store.results.last_runs().values() if run]
        if chain.consistent and max(runs, default=0) > chain.length:
            chain = replace(chain, problem="it ends before the record of the last stored run")
        anchoring, damage = self.store.chain.anchoring(), next(iter(self.store.notices), None)
        acks = len(ack_set.acks) - baselined
        return Verification(chain, anchoring, damage, acks, baselined, ack_set.invalid)

    def trust(self, *, revoke: bool = False) -> None:
        subject = evidence.Ref("workspace", ".")
        with self.store.writing():
            if revoke:
                self.store.chain.append([record_of("trust", subject, {"granted": False})])
                trust.revoke(self.root)
            else:
                settings = reading.load(self.root)
                content = {"granted": True, "commandsDigest": trust.terms(settings)}
                self.store.chain.append([record_of("trust", subject, content)])
                trust.grant(self.root, settings)

    def _hold(self, number: int, snapshot: Snapshot | None) -> None:
        """Scans overlap, and one that started earlier may end later."""
        with self._holding:
            if number > self._held[0]:
                self._held = number, snapshot

    def _relocator(self, rescan: bool) -> Relocator:
        snapshot, buffers = self.snapshot(rescan=rescan), self._buffers
        tree = Overlay(snapshot.tree, buffers) if buffers else snapshot.tree
        return Relocator(
            snapshot, tree, {key: it for key, it in self._live.items() if key[1] in buffers}
        )


def _expiry(text: str | None) -> date | None:
    return None if text is None else policy.parse_expiry(text, clock.today())
