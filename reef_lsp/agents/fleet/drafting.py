"""Have a model write a plan. It chooses among findings, and never a command or a worker."""

import json
from collections import Counter
from collections.abc import Sequence

from reef_lsp.agents.fleet.plan import Plan, plan_from
from reef_lsp.agents.fleet.request import MOST_SUBTASKS
from reef_lsp.agents.worker import Usage
from reef_lsp.agents.workers.catalog import worker_named
from reef_lsp.engine import Workspace
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding

_KEYS = ("id", "task", "codes", "paths", "depends-on")
_MOST_ROWS = 400
_PROMPT = """\
Split a task on a code base into subtasks. Each goes to a worker with its own copy of the code.

Answer with one JSON object and nothing else, like this:
{{"subtasks": [{{"id": "short-name", "task": "what to do", "codes": ["RULE"], \
"paths": ["file"], "depends-on": []}}]}}

`codes` and `paths` select the findings that the subtask has to resolve; take them from the list
below. Subtasks run at the same time, so if two change the same lines, put the id of one in the
other's `depends-on`. No other key is allowed.

The task: {task}

The open findings, as [path, rule, count, a message]:
{rows}
"""


def draft(
    workspace: Workspace, name: str, task: str, findings: Sequence[Finding]
) -> tuple[Plan, Usage]:
    from reef_lsp.agents.workers.model import ModelWorker  # slow to import

    snapshot = workspace.snapshot()
    settings = snapshot.settings
    worker = worker_named(name, settings)
    if not isinstance(worker, ModelWorker):
        raise ReefError(f"`{name}` cannot write a plan", 'Name a worker with kind = "model".')
    if not task.strip():
        raise ReefError("a planner needs a task", "Say what is to be done.")
    if not snapshot.trusted:
        raise ReefError("this project's workers are not trusted", "Run `reef trust` to allow them.")
    prompt = _PROMPT.format(task=task, rows=_rows(findings))
    answer, usage = worker.completion(prompt)
    try:
        return _plan_in(answer, name), usage
    except ReefError as error:
        answer, more = worker.completion(f"{prompt}\nYour last answer was refused: {error}")
    return _plan_in(answer, name), _sum(usage, more)


def _rows(findings: Sequence[Finding]) -> str:
    counts = Counter((f.report.path, f.report.code) for f in findings)
    messages = {(f.report.path, f.report.code): f.report.message[:120] for f in findings}
    rows = [json.dumps([*key, count, messages[key]]) for key, count in sorted(counts.items())]
    more = [f"... and {len(rows) - _MOST_ROWS} more"] if len(rows) > _MOST_ROWS else []
    return "\n".join([*rows[:_MOST_ROWS], *more]) or "(none)"


def _plan_in(answer: str, name: str) -> Plan:
    what, remedy = f"the plan that `{name}` wrote", "Try again, or write one for --plan."
    try:
        # Models put prose or a fence around it.
        table, _ = json.JSONDecoder().raw_decode(answer, max(answer.find("{"), 0))
    except (ValueError, RecursionError) as error:
        raise ReefError(f"{what} is not JSON: {error}", remedy) from error
    steps = table.get("subtasks") if isinstance(table, dict) else None
    if not isinstance(steps, list) or len(steps) > MOST_SUBTASKS:
        raise ReefError(f"{what} has no list of up to {MOST_SUBTASKS} `subtasks`", remedy)
    keys = {key for step in steps if isinstance(step, dict) for key in step}
    if foreign := (keys - {*_KEYS}) | (table.keys() - {"subtasks", "task"}):
        raise ReefError(f"{what} has `{min(foreign)}`, which a model may not set", remedy)
    return plan_from(table, what)


def _sum(one: Usage, other: Usage) -> Usage:
    def added(a: int | None, b: int | None) -> int | None:
        return None if a is None or b is None else a + b

    return Usage(
        other.source,
        other.model,
        added(one.input_tokens, other.input_tokens),
        added(one.output_tokens, other.output_tokens),
    )
