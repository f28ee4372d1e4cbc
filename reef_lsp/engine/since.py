"""Which findings are new since a git ref. It needs no stored baseline: the base is analyzed now."""

import contextlib
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from reef_lsp.acks.signatures import SIGNERS_FILE
from reef_lsp.analyzers.base import Analyzer
from reef_lsp.engine.base_copy import BaseCopy
from reef_lsp.engine.findings.candidates import can_be_acked
from reef_lsp.engine.findings.matcher import Matcher
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review import baselining
from reef_lsp.engine.review.ack_writer import AckWriter
from reef_lsp.engine.review.refusal import refusal
from reef_lsp.engine.snapshot_builder import Authority, Overrides, SnapshotBuilder
from reef_lsp.engine.sources import running
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.files import git
from reef_lsp.model.ack import Ack, AckKind, Scope
from reef_lsp.model.decoding import decode
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding, Freshness
from reef_lsp.settings import reading
from reef_lsp.store.store import Store
from reef_lsp.system.scratch import scratch_folder


def authority_of(root: Path, ref: str, may_fetch: bool) -> Authority:
    """The policy and the signers of `ref`, so that the change under review cannot loosen them."""
    commit = git.commit_of(root, ref)
    found = git.files_at(root, commit, reading.SETTINGS_FILE, SIGNERS_FILE, may_fetch=may_fetch)
    files = {path: data for path, _, data in found}
    name = f"{ref}:{reading.SETTINGS_FILE}"
    settings = reading.parse(files.get(reading.SETTINGS_FILE, b""), name)
    return Authority(settings.policy, decode(files.get(SIGNERS_FILE, b"")).replace("\r\n", "\n"))


def already_open(view: View, base: str, sources: Collection[str], overrides: Overrides) -> set[str]:
    """The ids of the findings in `view` that were open or baselined at the commit `base` too.

    Imported findings never are: nothing can say what their tool would have found there.
    """
    state = view.state
    if state.settings.policy.forbid_new_comments and state.trusted:  # that reads the base too
        git.complete(state.root, base, git.tree_at(state.root, base, may_fetch=True))
    unresolved = [f for f in view.findings if _is_debt(f) and not f.source_key.imported]
    wanted = {f.source for f in unresolved if not sources or f.source in sources}
    if not wanted:
        return set()
    with scratch_folder() as name:
        folder = Path(os.path.realpath(name))
        copy = BaseCopy(state, base, folder / "tree")
        _require_submodules(state, copy, wanted)
        held = _held(view, copy, wanted, overrides, folder / "state")
        if held and copy.may_have_newer_generated_code:
            # It may be what the change breaks. Then only what is open without it too is old.
            copy.remove_generated_code()
            held &= _held(view, copy, wanted, overrides, folder / "second-state")
    return held


def _is_debt(finding: Finding) -> bool:
    """Nobody reviewed it, whether or not the baseline has it."""
    return finding.is_unresolved or bool(finding.ack and finding.ack.kind is AckKind.BASELINE)


def _require_submodules(state: WorkspaceState, copy: BaseCopy, wanted: Collection[str]) -> None:
    """An import that fails at the base for lack of one would excuse the same failure today."""
    for source in state.local:
        if copy.lacking and source.name in wanted and source.analyzer.definition.scope != "file":
            path, commit = next(iter(copy.lacking.items()))
            raise ReefError(
                f"{source.name} cannot check the base, as this clone lacks commit "
                f"{commit[:12]} of the submodule {path}",
                "Fetch it in that submodule, or check this change without `--since`.",
            )


def _held(
    view: View, copy: BaseCopy, wanted: set[str], overrides: Overrides, state: Path
) -> set[str]:
    def adapt(analyzer: Analyzer) -> Analyzer:
        analyzer = type(analyzer)(replace(analyzer.setup, imports_from_copy=True))
        return overrides.adapt(analyzer) if overrides.adapt else analyzer

    own = replace(overrides, tools_root=view.state.root, settings=view.state.settings, adapt=adapt)
    with contextlib.closing(Store(state)) as store:
        own = replace(own, paths=copy.paths)
        builder = SnapshotBuilder(copy.root, store, view.state.trusted, own)
        present = wanted & {source.name for source in builder.build().local}
        if not present:
            return set()
        then = running.run_everything(builder.build, None, present, running.Earlier(), None)
        base = then.view()
        debt = _debt(base, present, copy.commit, copy.borrowed)
        now = [f for f in view.findings if _is_debt(f) and not f.source_key.imported]
        # Most files are just as they were, and need no matching.
        stamps = {f.fingerprint.stamp for f in debt if base.default_scope(f) is Scope.STATEMENT}
        stamps &= {f.fingerprint.stamp for f in now if can_be_acked(f)} - {""}
        entries = _entries(base, [f for f in debt if f.fingerprint.stamp not in stamps])
    matcher, verdicts = Matcher.verdicts_of(view.relocator, entries)
    places = matcher.candidates.by_finding
    return {
        f.id
        for f in now
        if f.fingerprint.stamp in stamps or (f.id in places and places[f.id].id in verdicts.held)
    }


def _debt(
    then: View, sources: Collection[str], base: str, borrowed: Collection[str]
) -> list[Finding]:
    for results in then.state.local:
        run = results.stored.last_run
        if results.source_key.source in sources and run and run.failure:
            name = results.source_key.source
            raise ReefError(f"{name} did not check the base {base[:12]}: {run.failure}", run.remedy)
    findings = [f for f in then.findings if _is_debt(f) and can_be_acked(f)]
    findings = [f for f in findings if f.freshness is not Freshness.STALE]
    findings = [finding for finding in findings if finding.report.path not in borrowed]
    # What was acked there and has expired since is not old debt.
    return [f for f in findings if not (f.lapse and f.lapse.ack.expires)]


def _entries(then: View, debt: Sequence[Finding]) -> list[Ack]:
    """As for a baseline, to be matched as strictly as any ack."""
    then.prepare_anchors(debt)
    findings = [finding for finding in debt if not refusal(finding)]
    drafts = baselining.drafts_for(AckWriter(then, findings), findings)
    return [replace(draft, id=str(number)) for number, draft in enumerate(drafts)]
