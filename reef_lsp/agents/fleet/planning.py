"""Turn a request into subtasks: from a plan, or by splitting the open findings by file."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import repeat

from msgspec.structs import replace

from reef_lsp.agents.contract import Contract
from reef_lsp.agents.fleet import drafting
from reef_lsp.agents.fleet.plan import Step
from reef_lsp.agents.fleet.request import FleetRequest, Orders, Route, Subtask, key_of, route_to
from reef_lsp.agents.targets import select
from reef_lsp.agents.workers.catalog import AUTOFIX
from reef_lsp.engine import View, Workspace, may_fix
from reef_lsp.files.listing import patterns
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.model.finding import Finding
from reef_lsp.model.source import SourceState
from reef_lsp.settings.schema import Settings

_USUAL_TASK = "Resolve the open findings"
_SAFE, _NOT_SAFE = "the analyzer has a safe fix", "there is no safe fix"


def own_route(request: FleetRequest, settings: Settings) -> Route | None:
    """To the worker for what has no safe fix."""
    if request.worker:
        return route_to(request.worker, settings)
    return Route(settings.agents.worker) if settings.agents.worker else None


def orders_for(workspace: Workspace, request: FleetRequest) -> Orders:
    plan, usage, author = request.plan, None, "written"
    if plan and (request.planner or request.findings or request.codes):
        cause = "a plan names its own targets"
        raise ReefError(cause, "Leave out --planner, --finding and --code, or --plan.")
    view = workspace.run().view()
    _require_answers(view, needs_source=not (plan or request.contract.commands))
    wanted = select(workspace, request.findings, request.codes) or _open(view)
    if request.planner:
        plan, usage = drafting.draft(workspace, request.planner, request.task, wanted)
        author = f"model {request.planner}"
    task = request.task.strip() or (plan and plan.task.strip()) or _USUAL_TASK
    if plan is None:
        subtasks = [
            replace(s, contract=request.contract) for s in _split(request, task, wanted, view)
        ]
        contract, author = request.contract, "by file"
    else:
        if plan.contract.allowed_paths and request.contract.allowed_paths:
            raise ReefError("the plan and --contract both have `allowed-paths`", "Keep one.")
        subtasks = [_planned(workspace, request, step, task, wanted) for step in plan.steps]
        contract = joined(plan.contract, request.contract)
    settings = view.state.settings
    route, sandbox = own_route(request, settings), request.sandbox or settings.agents.sandbox
    return Orders(request.id, task, author, tuple(subtasks), contract, route, sandbox, usage)


def _require_answers(view: View, needs_source: bool) -> None:
    """Without them, a fleet would take an analyzer's silence for a clean tree."""
    for source in view.sources:
        if source.source_key.imported:
            is_missing = source.state is SourceState.FAILED and needs_source and not _open(view)
        else:
            is_missing = not (source.is_current or source.is_idle or source.only_unparsed)
        if is_missing:
            raise ReefError(source.detail, source.remedy)
    if needs_source and not view.findings and all(source.is_idle for source in view.sources):
        cause = "no analyzer checks this workspace, so a fleet has nothing to work from"
        raise ReefError(cause, "Add one under [analyzers] in .reef/config.toml.")


def _open(view: View) -> list[Finding]:
    return [finding for finding in view.findings if finding.is_unresolved]


def _split(
    request: FleetRequest, task: str, findings: Sequence[Finding], view: View
) -> Iterator[Subtask]:
    if not findings and request.task.strip() and request.contract.commands:
        yield Subtask("task", task, (), None, "it has only commands to meet")
    local = [finding for finding in findings if not finding.source_key.imported]
    names, fixers = _Names(), dict[str, str]()
    for group in _by_file(
        [f for f in local if may_fix(f, view.state.settings)], request.most_subtasks
    ):
        subtask = _for_files(names.of("fix", group), task, group, Route(AUTOFIX), _SAFE)
        fixers |= {finding.report.path: subtask.id for finding in group}
        yield subtask
    rest = [finding for finding in local if not may_fix(finding, view.state.settings)]
    route = own_route(request, view.state.settings)
    has_worker = route is not None and route.name != AUTOFIX
    for group in _by_file(rest, request.most_subtasks if has_worker else 1):
        id_ = names.of("work", group) if has_worker else "no-safe-fix"
        earlier = {fixers[f.report.path]: None for f in group if f.report.path in fixers}
        yield replace(_for_files(id_, task, group, None, _NOT_SAFE), after=tuple(earlier))
    known = set(map(key_of, local))
    if imported := [finding for finding in findings if key_of(finding) not in known]:
        why = "they were imported from a log, so no run here could confirm a fix"
        yield replace(_for_files("imported", task, imported, None, why), is_checkable=False)


def _by_file(findings: Sequence[Finding], most: int) -> list[list[Finding]]:
    by_path = defaultdict(list)
    for finding in findings:
        by_path[finding.report.path].append(finding)
    groups: list[list[Finding]] = [[] for _ in range(min(most, len(by_path)))]
    for number, path in enumerate(sorted(by_path)):
        groups[number * len(groups) // len(by_path)] += by_path[path]
    return groups


def _for_files(
    id_: str, task: str, findings: Sequence[Finding], route: Route | None, why: str
) -> Subtask:
    paths = sorted({finding.report.path for finding in findings})
    more = f" and {counted(len(paths) - 1, 'more file')}" if len(paths) > 1 else ""
    return Subtask(id_, f"{task} (in {paths[0]}{more})", _keys(findings), route, why)


class _Names:
    def __init__(self) -> None:
        self._taken = defaultdict[str, int](int)

    def of(self, verb: str, findings: Sequence[Finding]) -> str:
        """Only a repeat has `_`, so that it cannot be another file's name."""
        words = re.findall("[a-z0-9]+", findings[0].report.path.lower()[-60:])
        name = "-".join([verb, *words])
        self._taken[name] += 1
        return name if self._taken[name] == 1 else f"{name}_{self._taken[name]}"


def _planned(
    workspace: Workspace, request: FleetRequest, step: Step, task: str, open_: Sequence[Finding]
) -> Subtask:
    try:
        targets = _targets(workspace, step, open_)
    except ReefError as error:
        raise ReefError(f"subtask `{step.id}`: {error.cause}", error.remedy) from error
    route, why = None, _NOT_SAFE if targets else "it has no finding to fix"
    if step.worker_command:
        route, why = Route("command", tuple(step.worker_command)), "the plan names it"
    elif step.worker:
        route, why = Route(step.worker), "the plan names it"
    elif request.worker and not request.planner:
        route, why = own_route(request, workspace.snapshot().settings), "it was asked for"
    elif targets and all(map(may_fix, targets, repeat(workspace.snapshot().settings))):
        route, why = Route(AUTOFIX), _SAFE
    contract = joined(step.contract, request.contract)
    own_task = step.task.strip() or task
    return Subtask(
        step.id, own_task, _keys(targets), route, why, contract, step.depends_on, step.after
    )


def _targets(workspace: Workspace, step: Step, open_: Sequence[Finding]) -> list[Finding]:
    named = select(workspace, step.findings, ())
    if not (step.codes or step.paths):
        return named
    found = select(workspace, (), step.codes) or open_
    if step.paths:
        spec = patterns(step.paths)
        found = [finding for finding in found if spec.match_file(finding.report.path)]
    if not found:
        cause = f"no such finding is open in {', '.join(step.paths)}"
        raise ReefError(cause, "`paths` are patterns from the workspace's root, as in .gitignore.")
    return [*named, *found]


def _keys(findings: Sequence[Finding]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(key_of, findings)))


def joined(own: Contract, shared: Contract) -> Contract:
    timeouts = [each.timeout for each in (own, shared) if each.commands] or [own.timeout]
    commands = tuple(dict.fromkeys([*own.commands, *shared.commands]))
    allow = tuple(dict.fromkeys([*own.allow, *shared.allow]))
    return Contract(own.allowed_paths or shared.allowed_paths, commands, max(timeouts), allow)
