"""Fix, check, and fix again until nothing is left: for `reef fix`, the editor and the worker."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from reef_lsp.analyzers.runner import Runner
from reef_lsp.engine.fixing import offers
from reef_lsp.engine.fixing.checkers import FixChecker
from reef_lsp.engine.fixing.edits import TakenSpans, edited
from reef_lsp.engine.fixing.guard import AckGuard
from reef_lsp.engine.fixing.offers import Offer
from reef_lsp.engine.fixing.one_import import for_one_name
from reef_lsp.files.text import Text
from reef_lsp.model.finding import Finding, Status

_ROUNDS = 100  # fixes that overlap take one each
_ACKED = "its fix would change code that is acked or baselined"
_BREAKS = "its fix leaves a file that the analyzer cannot read"
_ENDLESS = "the fixes there go round in circles"
_UNWRITABLE = "the file is a link, or its encoding cannot hold the fix"


@dataclass
class FixedFile:
    versions: list[Text]  # from the original on
    steps: list[Sequence[Offer]] = field(default_factory=list)  # from each version to the next
    at_once: int | None = None  # fewer than all, while the fix that broke the file is sought
    held_back: dict[str, tuple[Finding, str]] = field(default_factory=dict)  # by match id, with why
    is_done: bool = False

    @property
    def text(self) -> Text:
        return self.versions[-1]

    @property
    def fixed(self) -> list[Finding]:
        return [finding for step in self.steps for offer in step for finding in offer.findings]

    def hold_back(self, refused: Sequence[Offer], why: str) -> None:
        self.held_back |= {f.match_id: (f, why) for offer in refused for f in offer.findings}

    def go_back_to(self, version: int) -> list[Offer]:
        """Returns what that undoes."""
        undone = [offer for step in self.steps[version:] for offer in step]
        del self.versions[version + 1 :], self.steps[version:]
        return undone


@dataclass
class FixRounds:
    checker: FixChecker
    is_wanted: Callable[[Finding], bool]
    guard: AckGuard | None = None  # without one, the acks are judged in the checker's state
    unsafe: bool = False

    def run(self, paths: Collection[str]) -> dict[str, FixedFile]:
        texts = ((path, self.checker.state.tree.text(path)) for path in sorted(paths))
        files = {path: FixedFile([text]) for path, text in texts if text}
        for _ in range(_ROUNDS):
            if not (chosen := self._choose(files)):
                return files
            self._try(files, chosen)
        endless = {path: file for path, file in files.items() if not file.is_done}
        for file in endless.values():
            file.hold_back(file.go_back_to(0), _ENDLESS)
        self.checker.check({path: file.text for path, file in endless.items()})
        return files

    def _choose(self, files: Mapping[str, FixedFile]) -> dict[str, list[Offer]]:
        """This round's fixes: they touch neither each other nor what an ack has reviewed."""
        guard, found = self.guard or AckGuard(self.checker.state), defaultdict(list)
        pending = [path for path, file in files.items() if not file.is_done]
        for finding in self.checker.state.view(pending).findings if pending else ():
            found[finding.report.path].append(finding)

        @cache
        def keeping_own(path: str, *own: Offer) -> list[Offer]:
            return _most(own, lambda some: guard.keeps_own(path, _with(files[path].text, some)))

        def keeps_others(some: Sequence[Offer]) -> bool:
            texts = {path: file.text for path, file in files.items() if file.steps}
            texts |= {path: _with(files[path].text, own) for path, own in _by_path(some).items()}
            return guard.keeps_others(texts)

        offered = {path: list(self._offers(path, files[path], found[path])) for path in pending}
        while True:
            tried = {path: _apart(offered[path], files[path]) for path in pending}
            fine = [o for p in pending for o in keeping_own(p, *tried[p])]
            fine = _most(fine, keeps_others)
            refused = {offer for own in tried.values() for offer in own} - set(fine)
            if not refused:
                break
            for offer in refused:  # which may make room for a fix that it overlaps
                if offer.narrower:
                    own = offered[offer.path]
                    own[own.index(offer)] = Offer(offer.findings, offer.narrower.edits)
                else:
                    files[offer.path].hold_back([offer], _ACKED)
        for path in pending:
            files[path].is_done = not tried[path]
        return _by_path(fine)

    def _offers(self, path: str, file: FixedFile, found: Sequence[Finding]) -> Iterator[Offer]:
        state = self.checker.state
        open_ = [f for f in found if f.status is Status.OPEN and f.match_id not in file.held_back]
        for source in state.local:
            own = [f for f in open_ if f.source_key == source.source_key and self.is_wanted(f)]
            if not (own and source.has_analyzed(path)):
                continue
            runner, offered = source.analyzer, []
            is_able = self.checker.has_files and offers.needs_command(own[0], state.settings)
            if is_able and isinstance(runner, Runner):
                groups = defaultdict(list)
                # An offer is refused as a whole, so where that may happen each rule gets its own.
                is_wary = file.at_once or any(finding.ack for finding in found)
                for finding in own:
                    groups[finding.report.code if is_wary else ""].append(finding)
                ids = {finding.id for finding in own}
                others = [finding for finding in found if finding.id not in ids]
                offered += [offers.by_command(runner, group, others) for group in groups.values()]
            offered += [
                Offer([finding], fix.edits, for_one_name(finding.report, fix, file.text))
                for finding in own
                if (fix := offers.reported_fix(finding, self.unsafe)) and not (is_able and fix.safe)
            ]
            yield from (offer for offer in offered if offer.edits)

    def _try(self, files: Mapping[str, FixedFile], chosen: Mapping[str, Sequence[Offer]]) -> None:
        checker, before, texts = self.checker, self.checker.state, {}
        for path, own in chosen.items():
            file = files[path]
            text = _with(file.text, own)
            seen = [version.content for version in file.versions]
            if text.content in seen:
                # Stop where the circle starts, so that fixing again changes nothing.
                file.hold_back([*file.go_back_to(seen.index(text.content)), *own], _ENDLESS)
            elif checker.can_hold(path, text):
                file.versions.append(text)
                file.steps.append(own)
            else:
                _narrow(file, own, _UNWRITABLE)
            texts[path] = file.text
        checked = {
            path: {s.name for s in before.local if checker.runs(s) and s.has_analyzed(path)}
            for path, own in chosen.items()
            if files[path].steps[-1:] == [own]
        }
        checker.check(texts)
        broken = {}
        for path, sources in checked.items():
            file = files[path]
            if all(s.has_analyzed(path) for s in checker.state.local if s.name in sources):
                file.at_once = None
            else:  # two fixes can each remove one of a block's two statements
                _narrow(file, file.go_back_to(len(file.steps) - 1), _BREAKS)
                broken[path] = file.text
        if broken:
            checker.check(broken)


def _with(text: Text, some: Sequence[Offer]) -> Text:
    return edited(text, (edit for offer in some for edit in offer.edits))


def _by_path(some: Sequence[Offer]) -> dict[str, list[Offer]]:
    grouped = defaultdict(list)
    for offer in some:
        grouped[offer.path].append(offer)
    return dict(grouped)


def _apart(offered: Sequence[Offer], file: FixedFile) -> list[Offer]:
    taken = TakenSpans()
    left = (offer for offer in offered if offer.findings[0].match_id not in file.held_back)
    return [offer for offer in left if taken.take(offer.edits)][: file.at_once]


def _narrow(file: FixedFile, failed: Sequence[Offer], why: str) -> None:
    file.at_once = len(failed) // 2 or None
    if len(failed) == 1:
        file.hold_back(failed, why)


def _most(
    some: Sequence[Offer], is_fine: Callable[[Sequence[Offer]], bool], kept: Sequence[Offer] = ()
) -> list[Offer]:
    """`kept`, and as many more as are fine together with it. Halving finds the few that are not."""
    if not some or is_fine([*kept, *some]):
        return [*kept, *some]
    if len(some) == 1:
        return list(kept)
    half = len(some) // 2
    return _most(some[half:], is_fine, _most(some[:half], is_fine, kept))
