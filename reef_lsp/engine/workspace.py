"""Takes every change to a workspace, and hands out the snapshots that answer questions."""

from __future__ import annotations

import dataclasses
import itertools
import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from reef_lsp import evidence
from reef_lsp.engine import check
from reef_lsp.engine.check import CheckRequest, CheckResult
from reef_lsp.engine.findings.relocate import Relocator
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.on_demand import OnDemand
from reef_lsp.engine.review import branch, tickets
from reef_lsp.engine.review.shown import Seen, require_same_code
from reef_lsp.engine.review.terms import read_expiry
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.engine.snapshot_builder import Overrides, SnapshotBuilder
from reef_lsp.engine.sources import running
from reef_lsp.engine.sources.local import LocalResults
from reef_lsp.engine.sources.recording import record_of
from reef_lsp.engine.sources.result_cache import BufferResult
from reef_lsp.engine.sources.running import Earlier, Progress
from reef_lsp.files import git
from reef_lsp.files.disk import stamp_of
from reef_lsp.files.paths import find_root
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.model import clock
from reef_lsp.model.ack import Scope
from reef_lsp.model.finding import Finding, StoredFinding
from reef_lsp.model.run import SourceKey
from reef_lsp.settings import reading, trust
from reef_lsp.settings.home import state_folder
from reef_lsp.store import owner
from reef_lsp.store.store import Store

if TYPE_CHECKING:
    from reef_lsp.engine import since
    from reef_lsp.engine.history import verification
    from reef_lsp.engine.review import (
        ack_writer,
        acking,
        baselining,
        deciding,
        renew,
        taking_back,
        tidy,
    )
    from reef_lsp.engine.review.outcome import Decided
    from reef_lsp.engine.sources import importing
    from reef_lsp.engine.staged import commit as staged
else:
    since, verification = OnDemand("since"), OnDemand("history.verification")
    ack_writer, acking = OnDemand("review.ack_writer"), OnDemand("review.acking")
    baselining, deciding = OnDemand("review.baselining"), OnDemand("review.deciding")
    renew, taking_back = OnDemand("review.renew"), OnDemand("review.taking_back")
    tidy, importing = OnDemand("review.tidy"), OnDemand("sources.importing")
    staged = OnDemand("staged.commit")

Names = Collection[str] | None  # None means all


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
        overrides: Overrides | None = None,
    ) -> None:
        self.root = find_root(start)
        self.overrides = overrides or Overrides()
        self.tools_root = self.overrides.tools_root or self.root
        self.store = Store(state or state_folder(self.root))
        self.chain = self.store.chain
        self.notices = self.store.notices
        if state is None:
            owner.record(self.root)
        self._consent = consent
        self._for_agent = for_agent
        self._builder = SnapshotBuilder(self.root, self.store, consent, self.overrides)
        self._numbers = itertools.count(1)
        self._held: tuple[int, Snapshot | None] = 0, None
        self._lock = threading.Lock()
        # Replaced, never changed, since snapshots share them.
        self._buffers: Mapping[str, Text] = {}
        self._buffer_results: Mapping[str, Mapping[str, BufferResult]] = {}  # by path and source
        self._clean: dict[str, str] = {}  # by path: the last buffer that was also on the disk

    def close(self) -> None:
        self.store.close()

    def snapshot(self, *, rescan: bool = True) -> Snapshot:
        """Without `rescan`, only the buffers are new: disk, store and acks are as last seen."""
        saved = self._held[1]
        if rescan or saved is None:
            saved = self._scan()
        return self._with_buffers(saved)

    def saved_files(self) -> AbstractContextManager[FileTree]:
        """Quicker than a snapshot, for work that needs no findings."""
        return self._builder.files()

    def revision(self) -> object:
        """Differs once any process has changed the store or the trust, or the day has turned."""
        return self.store.revision(), stamp_of(state_folder(self.root) / "trust"), clock.today()

    # Running analyzers. One that fails raises nothing: that becomes the state of its source.

    def check(self, request: CheckRequest, on_progress: Progress | None = None) -> CheckResult:
        """Run the analyzers on all that is asked, and judge the result."""
        overrides = self.overrides
        if request.since is not None:
            git.merge_base(self.root, request.since)  # fail before any analyzer has run
            authority = since.authority_of(self.root, request.since, may_fetch=self._consent)
            overrides = replace(overrides, authority=authority)
        if request.staged_acks:
            commit = staged.StagedCommit(self.root, self.store, self._consent, overrides)
            snapshot = commit.run(request, on_progress)
            return commit.explained(snapshot, self._judge(snapshot, request, overrides))
        if request.since is None:
            snapshot = self.run(request.paths, request.sources, on_progress)
        else:
            builder = SnapshotBuilder(self.root, self.store, self._consent, overrides)
            snapshot = running.run_everything(
                builder.build, request.paths, request.sources, Earlier(), on_progress
            )
        return self._judge(snapshot, request, overrides)

    def _judge(
        self, snapshot: Snapshot, request: CheckRequest, overrides: Overrides
    ) -> CheckResult:
        if request.since is None:
            return snapshot.check_result(request, has_run=True)
        base = git.merge_base(self.root, request.since)
        view = snapshot.view(request.paths)
        old = since.already_open(view, base, request.sources, overrides)
        acks = branch.acks_at(snapshot, base)
        return check.judge(view, request, has_run=True, base=check.Base(old, acks))

    def run(
        self,
        paths: Names = None,
        sources: Names = None,
        on_progress: Progress | None = None,
        anchored_in: Snapshot | None = None,
    ) -> Snapshot:
        """Run on the saved files, whatever is stored. Returns the snapshot that follows.

        Anchors are taken over from `anchored_in`, another workspace, where file and reports agree.
        """
        earlier = self._earlier(anchored_in)
        saved = running.run_everything(self._scan, paths, sources, earlier, on_progress)
        return self._with_buffers(saved)

    def run_changed(
        self, paths: Names = None, sources: Names = None, on_progress: Progress | None = None
    ) -> Snapshot:
        """Run only on files that have changed themselves. Returns the snapshot from before."""
        return self._run_once(LocalResults.changed, paths, sources, on_progress)

    def run_in_background(self, source: str, paths: Names = None) -> None:
        """Like `run`, but not again if files change meanwhile."""
        self._run_once(LocalResults.readable, paths, [source], None)

    # Unsaved buffers.

    def set_buffer(self, path: str, text: str) -> None:
        self._buffers = {**self._buffers, path: Text(text)}

    def drop_buffer(self, path: str) -> None:
        with self._lock:
            self._buffers = {p: text for p, text in self._buffers.items() if p != path}
            self._clean.pop(path, None)
            self._buffer_results = {p: it for p, it in self._buffer_results.items() if p != path}

    def run_buffer(self, path: str) -> bool:
        """Run the analyzers that take unsaved text. Returns whether that gave any new result."""
        before = self._buffer_results
        for source, result in running.run_buffer(self.snapshot(rescan=False), path):
            with self._lock:
                if path in self._buffers:
                    own = {**self._buffer_results.get(path, {}), source: result}
                    self._buffer_results = {**self._buffer_results, path: own}
        return self._buffer_results is not before

    # Imported logs.

    def ingest(
        self,
        logs: Sequence[importing.SarifFile],
        paths: Names = None,
        strip_prefixes: Sequence[str] = (),
    ) -> importing.Ingested:
        return importing.ingest(self.store, self._scan().disk, logs, paths, strip_prefixes)

    def forget(self, source: str) -> int:
        return importing.forget(self._scan(), source)

    # Decisions. Each is all or nothing. With `shown`, it is about the code in that view. With
    # `seen`, it is refused if that is not the code any more. Some raise `NeedsConsent`.

    def to_ack(
        self, targets: Sequence[str], sources: Collection[str] = (), codes: Collection[str] = ()
    ) -> tuple[View, list[Finding]]:
        """What `ack` would be about, for a prompt to show first."""
        view, targets = self._view_of(targets)
        return view, acking.chosen(view, targets, sources, codes)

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
        replace: bool = False,
        seen: Collection[Seen] | None = None,
        shown: View | None = None,
    ) -> Decided:
        """Without targets, acks every open finding of `sources` and `codes`."""
        wishes = deciding.Wishes(
            ack_writer.checked_reason(reason), scope, read_expiry(expires), sign, replace, seen
        )
        view, targets = (shown, targets) if shown else self._view_of(targets)
        # What was on show is what is meant, though a line or a rule may name others by now.
        findings = require_same_code(view, seen or ())
        findings = findings or acking.chosen(view, targets, sources, codes)
        if self._for_agent:
            return acking.ack_as_agent(view, findings, wishes, propose)
        if propose:
            return acking.propose(view, findings, wishes)
        return acking.ack(view, findings, wishes)

    def unack(
        self, targets: Sequence[str], *, consent: bool = True, shown: View | None = None
    ) -> Decided:
        return taking_back.unack(shown or self.snapshot().view(), targets, consent)

    def renew(
        self,
        ack_ids: Sequence[str],
        reason: str | None = None,
        *,
        scope: Scope | None = None,
        expires: str | None = None,
        sign: bool = False,
        replace: bool = False,
        seen: Collection[Seen] | None = None,
        shown: View | None = None,
    ) -> Decided:
        reason = None if reason is None else ack_writer.checked_reason(reason)
        wishes = deciding.Wishes(reason, scope, read_expiry(expires), sign, replace, seen)
        view = shown or self.snapshot().view()
        require_same_code(view, seen or ())
        if not shown and (stale := renew.to_recheck(view, ack_ids, wishes)):
            view = self.run(None, {finding.source for finding in stale}).view()
        return renew.renew(view, ack_ids, wishes)

    def approve(
        self,
        ack_ids: Sequence[str],
        *,
        sign: bool = False,
        seen: Collection[Seen] | None = None,
        shown: View | None = None,
    ) -> Decided:
        view = shown or self.snapshot().view()
        require_same_code(view, seen or ())
        return renew.approve(view, ack_ids, deciding.Wishes(sign=sign, seen=seen))

    def tidy(self, *, dry_run: bool = False) -> tidy.Tidied:
        return tidy.tidy(self.snapshot().view(), dry_run)

    def baseline(
        self,
        sources: Collection[str] = (),
        codes: Collection[str] = (),
        *,
        prune: bool = False,
        sign: bool = False,
        on_progress: Progress | None = None,
    ) -> baselining.Baselined:
        """Run, then record what is open as debt; or with `prune`, drop what has been paid off."""
        view = self.run(None, sources, on_progress).view()
        baselining.require_results(view, sources)
        if prune:
            return baselining.prune(view, sources, codes)
        return baselining.record(view, view.select((), sources, codes), sign)

    def reread_acks(self) -> None:
        """Have the last snapshot of the disk stand, with the acks as they are now."""
        with self._lock:
            number, saved = self._held
            if saved:
                acks = self._builder.ack_reader(saved.settings)
                self._held = number, dataclasses.replace(saved, read_acks=acks)

    def trust(self, *, revoke: bool = False) -> None:
        subject = evidence.Ref("workspace", ".")
        with self.store.writing():
            if revoke:
                self.chain.append([record_of("trust", subject, {"granted": False})])
                trust.revoke(self.root)
            else:
                settings = reading.load(self.root)
                content = {"granted": True, "commandsDigest": trust.terms(settings)}
                self.chain.append([record_of("trust", subject, content)])
                trust.grant(self.root, settings)

    def verify(self) -> verification.Verification:
        return verification.verify(self._scan())

    def _scan(self) -> Snapshot:
        number, saved = next(self._numbers), None
        try:
            saved = self._builder.build()
            return saved
        finally:
            # After an error none is held: nothing may go on with settings that are broken now.
            with self._lock:
                if number > self._held[0]:  # a scan that started earlier may end later
                    self._held = number, saved

    def _with_buffers(self, saved: Snapshot) -> Snapshot:
        buffers = {}
        for path, text in self._buffers.items():
            is_clean = self._clean.get(path) == text.content
            if not is_clean and (now := saved.disk.text(path)) and now.content == text.content:
                self._clean[path] = text.content
            # One with nothing unsaved in it goes with its file, though an editor keeps it open.
            if not is_clean or saved.disk.exists(path):
                buffers[path] = text
        if not buffers:
            return saved
        return dataclasses.replace(saved, buffers=buffers, buffer_results=self._buffer_results)

    def _run_once(
        self, choose: running.Choice, paths: Names, sources: Names, on_progress: Progress | None
    ) -> Snapshot:
        before = self._scan()
        if running.run_once(before, choose, paths, sources, self._earlier(), on_progress):
            self._scan()
        return before

    def _earlier(self, elsewhere: Snapshot | None = None) -> Earlier:
        shown: dict[SourceKey, dict[str, Sequence[StoredFinding]]] = {}
        for path, own in self._buffer_results.items():
            for source, result in own.items():
                shown.setdefault(SourceKey(source), {})[path] = result.findings
        anchored = {each.source_key: each.stored for each in elsewhere.saved} if elsewhere else {}
        return Earlier(shown, anchored)

    def _view_of(self, targets: Sequence[str]) -> tuple[View, Sequence[str]]:
        """A view that has all of `targets`, and those with an id in place of each ticket."""
        snapshot = self.snapshot()
        named = (target for target in targets if tickets.is_ticket(target))
        redeemed = {ticket: tickets.redeem(ticket, snapshot.tree) for ticket in named}
        relocator = Relocator(snapshot, list(redeemed.values()))
        ids = [relocator.id_of(redeemed[each]) if each in redeemed else each for each in targets]
        return View(relocator, relocator.paths_of(set(ids))), ids
