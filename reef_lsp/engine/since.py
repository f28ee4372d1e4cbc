"""Which findings are new since a git ref. It needs no stored baseline: the base is analyzed now."""

import contextlib
import os
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec.structs import replace

from reef_lsp.acks.signatures import SIGNERS_FILE
from reef_lsp.engine.findings.matcher import Matcher
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review import baselining
from reef_lsp.engine.review.ack_writer import AckWriter
from reef_lsp.engine.review.refusal import refusal
from reef_lsp.engine.snapshot_builder import Authority, Overrides, SnapshotBuilder
from reef_lsp.engine.sources import running
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.files import git
from reef_lsp.files.paths import REEF_FOLDER, to_os
from reef_lsp.model.ack import Ack
from reef_lsp.model.decoding import decode
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding, Status
from reef_lsp.settings import reading
from reef_lsp.store.store import Store
from reef_lsp.system.scratch import scratch_folder

_ENVIRONMENTS = (".venv", "venv", "node_modules")


def authority_of(root: Path, ref: str) -> Authority:
    """The policy and the signers of `ref`, so that the change under review cannot loosen them."""
    commit = git.commit_of(root, ref)
    found = git.files_at(root, commit, reading.SETTINGS_FILE, SIGNERS_FILE)
    files = {path: data for path, _, data in found}
    name = f"{ref}:{reading.SETTINGS_FILE}"
    settings = reading.parse(files.get(reading.SETTINGS_FILE, b""), name)
    return Authority(settings.policy, decode(files.get(SIGNERS_FILE, b"")).replace("\r\n", "\n"))


def already_open(view: View, base: str, sources: Collection[str], overrides: Overrides) -> set[str]:
    """The ids of the findings in `view` that were open at the commit `base` too.

    Imported findings never are: nothing can say what their tool would have found there.
    """
    unresolved = [f for f in view.findings if f.is_unresolved and not f.source_key.imported]
    wanted = {f.source for f in unresolved if not sources or f.source in sources}
    if not wanted:
        return set()
    with _copy_at(view.state, base, overrides) as (copy, borrowed):
        present = wanted & {source.name for source in copy.build().local}
        if not present:
            return set()
        then = running.run_everything(copy.build, None, present, running.Earlier(), None)
        debt = _debt(then.view(), present, base, borrowed)
    matcher, verdicts = Matcher.verdicts_of(view.relocator, debt)

    def was_open(finding: Finding) -> bool:
        place = matcher.candidates.candidate_of(finding)
        return place is not None and place.id in verdicts.held

    return {finding.id for finding in unresolved if was_open(finding)}


def _debt(then: View, sources: Collection[str], base: str, borrowed: Collection[str]) -> list[Ack]:
    """The base's open findings as baseline entries, to be matched as strictly as any ack."""
    for results in then.state.local:
        run = results.stored.last_run
        if results.source_key.source in sources and run and run.failure:
            name = results.source_key.source
            raise ReefError(f"{name} did not check the base {base[:12]}: {run.failure}", run.remedy)
    findings = [f for f in then.findings if f.status is Status.OPEN and not refusal(f)]
    findings = [finding for finding in findings if finding.report.path not in borrowed]
    # What was acked there and has expired since is not old debt.
    findings = [f for f in findings if not (f.lapse and f.lapse.ack.expires)]
    drafts = baselining.drafts_for(AckWriter(then, findings), findings)
    return [replace(draft, id=str(number)) for number, draft in enumerate(drafts)]


@contextlib.contextmanager
def _copy_at(
    today: WorkspaceState, commit: str, overrides: Overrides
) -> Iterator[tuple[SnapshotBuilder, set[str]]]:
    """The commit's code and acks, with today's settings, configuration and tools.

    Also yields the files that are not the commit's own. Configuration can have findings too.
    """
    with scratch_folder() as folder:
        root = Path(os.path.realpath(folder), "tree", today.root.name or "root")
        (root / REEF_FOLDER).mkdir(parents=True)
        try:
            paths, borrowed = _fill(root, today.root, today, commit)
        except OSError as error:
            raise ReefError(f"cannot copy commit {commit[:12]} to {folder}: {error}") from error
        own = replace(overrides, tools_root=today.root, settings=today.settings, paths=paths)
        with contextlib.closing(Store(Path(folder, "state"))) as store:
            yield SnapshotBuilder(root, store, True, own), borrowed


def _fill(root: Path, real: Path, today: WorkspaceState, commit: str) -> tuple[list[str], set[str]]:
    def is_configuration(path: str) -> bool:
        return any(results.analyzer.is_configuration(path) for results in today.local)

    stored = {path: (mode, data) for path, mode, data in git.files_at(real, commit)}
    files = {
        p: it for p, it in stored.items() if ".." not in p.split("/") and not is_configuration(p)
    }
    borrowed = set()
    for path in filter(is_configuration, today.disk.paths):
        if (data := today.disk.data(path)) is not None:
            files[path] = today.disk.file(path).stat().st_mode, data
            if path not in stored or stored[path][1].splitlines() != data.splitlines():
                borrowed.add(path)
    links = {path: data for path, (mode, data) in files.items() if stat.S_ISLNK(mode)}
    for path, (mode, data) in files.items():
        file = root / to_os(path)
        with contextlib.suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
            file.parent.mkdir(parents=True, exist_ok=True)
            if path not in links:
                file.write_bytes(data)
                file.chmod(0o755 if mode & 0o100 else 0o644)
    # Links come last, so that nothing is ever written through one.
    targets = {root / to_os(path): os.fsdecode(target) for path, target in links.items()}
    for folder in {to_os(path.rpartition("/")[0]) for path in files} | {""}:
        found = (name for name in _ENVIRONMENTS if (real / folder / name).is_dir())
        targets |= {root / folder / name: str(real / folder / name) for name in found}
    for link, target in targets.items():
        with contextlib.suppress(OSError):
            link.symlink_to(target)
    return list(files), borrowed
