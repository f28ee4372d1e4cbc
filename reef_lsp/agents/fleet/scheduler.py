"""Carry the subtasks out: in parallel, each on top of the accepted patches that it waited for."""

import graphlib
import itertools
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.agents.acceptance.criteria import Acceptance, Result
from reef_lsp.agents.acceptance.judge import Judge
from reef_lsp.agents.acceptance.outcomes import counterparts
from reef_lsp.agents.acceptance.pairing import pair
from reef_lsp.agents.fleet.combining import Combination, Conflict
from reef_lsp.agents.fleet.folder import RUNS, Pinned, pins
from reef_lsp.agents.fleet.ledger import Ledger
from reef_lsp.agents.fleet.request import Orders, Route, Subtask
from reef_lsp.agents.folder import read_run
from reef_lsp.agents.patch import Change, StalePatch
from reef_lsp.agents.patch_files import read_changes
from reef_lsp.agents.run import Outcome, Request, govern
from reef_lsp.agents.worker import Worker
from reef_lsp.agents.workers.catalog import AUTOFIX
from reef_lsp.engine import Workspace
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.model.finding import Finding
from reef_lsp.system import os_calls
from reef_lsp.system.process import Cancellation, Cancelled


class Ending(StrEnum):
    """How a subtask ends, if not with a run's verdict."""

    UNROUTED = "unrouted"
    SKIPPED = "skipped"
    UNNEEDED = "unneeded"  # the patches that it waited for resolved its targets
    CONFLICT = "conflict"


class Ended(Struct, frozen=True):
    verdict: Acceptance | Ending
    reason: str
    changes: Sequence[Change] = ()
    builds_on: tuple[str, ...] = ()
    has_answer: bool = True

    @property
    def is_good(self) -> bool:
        return self.verdict in (Acceptance.ACCEPTED, Ending.UNNEEDED)


def route_of(subtask: Subtask, orders: Orders) -> Route | None:
    if subtask.route or not subtask.is_checkable:
        return subtask.route
    return orders.route if orders.route and orders.route.name != AUTOFIX else None


class Scheduler(Struct):
    workspace: Workspace
    orders: Orders
    workers: Mapping[Route, Worker]
    targets: Mapping[str, Sequence[Finding]]  # by subtask
    judge: Judge
    ledger: Ledger
    cancellation: Cancellation
    ended: dict[str, Ended] = {}
    _earlier: dict[str, Pinned] = {}  # from before an interruption

    def work(self, jobs: int) -> None:
        self._earlier = {pin.subtask: pin for _, pin in pins(self.ledger.folder)}
        subtasks = {subtask.id: subtask for subtask in self.orders.subtasks}
        order = graphlib.TopologicalSorter({id_: s.waits_for for id_, s in subtasks.items()})
        order.prepare()
        running: dict[Future[Ended], str] = {}
        with ThreadPoolExecutor(jobs, "reef-fleet") as pool:
            try:
                while order.is_active():
                    running |= {pool.submit(self._end, subtasks[i]): i for i in order.get_ready()}
                    for future in os_calls.first_done(running):
                        id_ = running.pop(future)
                        self.ended[id_] = future.result()
                        order.done(id_)
            except BaseException:
                self.cancellation.cancel()
                pool.shutdown(cancel_futures=True)
                raise

    def _end(self, subtask: Subtask) -> Ended:
        if self.cancellation.cancelled:
            raise Cancelled
        for other in subtask.depends_on:
            if not self.ended[other].is_good:
                reason = f"it depends on {other}, whose verdict is {self.ended[other].verdict}"
                return self._without_run(subtask, Ended(Ending.SKIPPED, reason))
        try:
            with self.cancellation.applied():
                return self._attempt(subtask)
        except Conflict as conflict:
            return self._without_run(subtask, Ended(Ending.SKIPPED, str(conflict)))
        except Cancelled:
            raise
        except Exception as error:  # not even a crash in one worker stops the rest
            kind = "" if isinstance(error, ReefError | OSError) else f"{type(error).__name__}: "
            reason = kind + " ".join(str(error).split())
            return self._without_run(subtask, Ended(Acceptance.FAILED, reason, has_answer=False))

    def _attempt(self, subtask: Subtask) -> Ended:
        route, targets = route_of(subtask, self.orders), self.targets[subtask.id]
        if not subtask.is_checkable:
            return self._unrouted(subtask, len(targets))
        if subtask.targets and not targets:
            reason = "the tree has changed, and its findings are no longer reported as they were"
            return self._without_run(subtask, Ended(Ending.SKIPPED, reason))
        builds_on = self._foundation(subtask)
        judge, base = self._judge_after(builds_on)
        if kept := self._kept(subtask, judge, builds_on):
            return kept
        left = self._followed(targets, judge, base) if base else targets
        if targets and not left and not subtask.contract.commands:
            reason = f"{', '.join(builds_on)} resolved its findings"
            return self._without_run(subtask, Ended(Ending.UNNEEDED, reason, builds_on=builds_on))
        if route is None:
            return self._unrouted(subtask, len(left))
        folder = self._free_folder(subtask)
        self._note_start(subtask, route, len(left), folder)
        request = Request(
            subtask.task,
            worker=self.workers[route],
            contract=subtask.contract,
            out=self.ledger.folder / folder,
            sandbox=self.orders.sandbox,
            targets=left,
            attempts=self.orders.attempts,
        )
        outcome = govern(self.workspace, request, lambda _: None, self.cancellation, judge)
        return self._with_run(subtask, outcome, folder, builds_on)

    def _unrouted(self, subtask: Subtask, targets: int) -> Ended:
        reason = f"{counted(targets, 'finding')}: {subtask.why}"
        reason += f", and {self._why_no_worker()}" if subtask.is_checkable else ""
        content = {"subtask": subtask.id, "worker": None, "folder": None}
        self.ledger.note("route", f"{subtask.id} -> no worker", content)
        return self._without_run(subtask, Ended(Ending.UNROUTED, reason))

    def _why_no_worker(self) -> str:
        settings = self.judge.original.settings
        name = settings.agents.worker
        if name in (None, AUTOFIX):
            remedy = "give --worker or --worker-command, or set `agents.worker`"
            return f"no other worker is configured: {remedy}"
        if not self.judge.original.trusted:
            return f"the worker `{name}` comes from settings that are not trusted: run `reef trust`"
        return f"{AUTOFIX} was asked for in place of the worker `{name}`"

    def _foundation(self, subtask: Subtask) -> tuple[str, ...]:
        """The accepted subtasks that it waited for, and those that they started from."""
        direct = [other for other in subtask.waits_for if self.ended[other].is_good]
        every = {*direct, *(id_ for other in direct for id_ in self.ended[other].builds_on)}
        return tuple(each.id for each in self.orders.subtasks if each.id in every)

    def _judge_after(self, builds_on: Sequence[str]) -> tuple[Judge, list[Change]]:
        combination = Combination(self.judge.original)
        for other in builds_on:
            try:
                combination.add(other, self.ended[other].changes)
            except Conflict as conflict:
                raise Conflict(f"it waited for {other}, and {conflict}") from None
        changes = combination.changes
        return (Judge(self.judge.original.after(changes)) if changes else self.judge), changes

    def _followed(
        self, targets: Sequence[Finding], judge: Judge, changes: Sequence[Change]
    ) -> list[Finding]:
        """Where the targets stand once `changes` are made, less those that they resolve."""
        before = self.judge.before().findings
        pairing = pair(before, judge.before().findings, changes)
        later = {earlier.id: finding for earlier, finding in pairing.continued}
        return [
            replace(later[own.id], id=target.id) if own else target
            for target, own in zip(targets, counterparts(targets, before), strict=True)
            if own is None or own.id in later
        ]

    def _kept(self, subtask: Subtask, judge: Judge, builds_on: tuple[str, ...]) -> Ended | None:
        """A result from before an interruption, unless its files have changed since."""
        pin = self._earlier.get(subtask.id)
        if pin is None or pin.builds_on != builds_on or pin.verdict == Acceptance.FAILED:
            return None
        folder = self.ledger.folder / pin.folder
        try:
            changes = read_changes(folder, judge.original.version)
        except StalePatch:
            return None
        reason = f"kept from before the interruption: {read_run(folder).reason}"
        return self._accept(subtask, Ended(Acceptance(pin.verdict), reason, changes, builds_on))

    def _free_folder(self, subtask: Subtask) -> str:
        """A run that the ledger pins stays where it is."""
        names = (f"{RUNS}/{subtask.id}{f'.{n}' if n > 1 else ''}" for n in itertools.count(1))
        return next(name for name in names if not (self.ledger.folder / name).exists())

    def _note_start(self, subtask: Subtask, route: Route, targets: int, folder: str) -> None:
        contract, own = subtask.contract, {"subtask": subtask.id}
        terms = [f"resolve {counted(targets, 'finding')}"] if targets else []
        terms += [f"pass {counted(len(contract.commands), 'command')}"] * bool(contract.commands)
        terms += [f"stay in {' '.join(contract.allowed_paths)}"] * bool(contract.allowed_paths)
        content = own | {"targets": subtask.targets, "contract": contract}
        self.ledger.note("contract", f"{subtask.id}: {', '.join(terms) or 'nothing'}", content)
        content = own | {"worker": route.name, "why": subtask.why, "folder": folder}
        self.ledger.note("route", f"{subtask.id} -> {route.name}: {subtask.why}", content)

    def _with_run(
        self, subtask: Subtask, outcome: Outcome, folder: str, builds_on: tuple[str, ...]
    ) -> Ended:
        if not (outcome.head and outcome.seal):
            raise Cancelled
        verdict, paths = outcome.verdict, [change.path for change in outcome.changes]
        pin = Pinned(subtask.id, folder, outcome.id, verdict, outcome.head, outcome.seal, builds_on)
        content = {"subtask": subtask.id, "pin": pin, "paths": paths, "usage": outcome.usage}
        summary = f"{subtask.id}: {counted(len(paths), 'file')}, head {outcome.head[:16]}"
        self.ledger.note("result", summary, content)
        faults = [each.detail for each in outcome.criteria if each.result is not Result.PASSED]
        reason = "; ".join(faults) or outcome.reason
        ended = Ended(verdict, reason, outcome.changes, builds_on, outcome.has_answer)
        return self._accept(subtask, ended)

    def _without_run(self, subtask: Subtask, ended: Ended) -> Ended:
        self.ledger.note("result", f"{subtask.id}: no run", {"subtask": subtask.id, "pin": None})
        return self._accept(subtask, ended)

    def _accept(self, subtask: Subtask, ended: Ended) -> Ended:
        content = {"subtask": subtask.id, "verdict": ended.verdict, "reason": ended.reason}
        self.ledger.note("acceptance", f"{subtask.id}: {ended.verdict}: {ended.reason}", content)
        return ended
