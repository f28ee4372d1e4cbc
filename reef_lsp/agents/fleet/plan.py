"""A plan as someone wrote it: subtasks, what each waits for, and their contracts."""

import graphlib
import json
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from reef_lsp.agents.contract import Contract, contract_from, read_table, words_of
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.definition import Word
from reef_lsp.settings.reading import check_table, nearest

ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}")  # it names a folder
_MAX_BYTES = 4 * 1024 * 1024


class Step(Struct, frozen=True, rename="kebab"):
    id: str = ""
    task: str = ""
    findings: tuple[Word, ...] = ()
    codes: tuple[Word, ...] = ()
    paths: tuple[Word, ...] = ()  # patterns, which narrow `codes` or else select by themselves
    worker: Word | None = None
    worker_command: str | tuple[str, ...] | None = None
    depends_on: tuple[str, ...] = ()  # these have to be accepted
    after: tuple[str, ...] = ()  # these only have to end
    contract: Contract = field(default_factory=Contract)


class _Head(Struct, frozen=True):
    task: str = ""
    contract: Contract = field(default_factory=Contract)  # for the combined patch
    subtasks: tuple[object, ...] = ()


class Plan(Struct, frozen=True):
    steps: tuple[Step, ...]  # each comes after all that it waits for
    task: str = ""
    contract: Contract = field(default_factory=Contract)


def read_plan(file: Path) -> Plan:
    return plan_from(read_table(file, "plan", _MAX_BYTES), str(file))


def plan_from(table: object, name: str) -> Plan:
    """`name` says, for messages, where the table came from."""
    if not isinstance(table, dict):
        raise ReefError(f"{name}: a plan is a table with `subtasks`")
    check_table(table, _Head, name)
    head = msgspec.convert(table, _Head)
    if not head.subtasks:
        raise ReefError(f"{name} has no subtasks", "Add a [[subtasks]] table with an `id`.")
    steps = [_step(each, name, f"subtasks[{n}].") for n, each in enumerate(head.subtasks)]
    contract = contract_from(table.get("contract", {}), name, "contract.")
    return Plan(_in_order(steps, name), head.task, contract)


def _step(table: object, name: str, prefix: str) -> Step:
    if not isinstance(table, dict):
        raise ReefError(f"{name}: `{prefix[:-1]}` must be a table, as in [[subtasks]]")
    check_table(table, Step, name, prefix)
    step = msgspec.convert(table, Step)
    if not ID.fullmatch(step.id):
        raise ReefError(
            f"{name}: `{prefix}id` is {json.dumps(step.id) if step.id else 'missing'}",
            "Give up to 80 letters, digits, `-` and `_`.",
        )
    if step.worker_command is not None:
        if step.worker:
            cause = f"{name}: `{step.id}` has both `worker` and `worker-command`"
            raise ReefError(cause, "Give one of them.")
        words = words_of(step.worker_command, f"{name}: `{prefix}worker-command`")
        step = replace(step, worker_command=tuple(words))
    contract_from(table.get("contract", {}), name, f"{prefix}contract.")
    return step


def _in_order(steps: Sequence[Step], name: str) -> tuple[Step, ...]:
    by_id, folders = {step.id: step for step in steps}, set()
    for step in steps:
        if step.id.lower() in folders:  # some file systems ignore case
            raise ReefError(f"{name}: two subtasks are called `{step.id}`", "Rename one.")
        folders.add(step.id.lower())
        for other in (*step.depends_on, *step.after):
            if other not in by_id:
                cause = f"{name}: `{step.id}` waits for `{other}`, which is not a subtask"
                raise ReefError(cause, nearest(other, by_id))
    sorter = graphlib.TopologicalSorter[str](dict.fromkeys(by_id, ()))
    for step in steps:
        sorter.add(step.id, *step.depends_on, *step.after)
    try:
        return tuple(by_id[id_] for id_ in sorter.static_order())
    except graphlib.CycleError as error:
        cycle = " -> ".join(reversed(error.args[1]))
        raise ReefError(
            f"{name}: subtasks wait for each other in a cycle: {cycle}", "Remove one dependency."
        ) from error
