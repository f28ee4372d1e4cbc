"""Match the packs' rules against files, skipping each file whose matches are remembered."""

import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

import msgspec

import reef_lsp
from reef_lsp.analyzers.inputs import fingerprint
from reef_lsp.files.disk import stamp_of
from reef_lsp.files.tree import FileTree
from reef_lsp.model.errors import ReefError
from reef_lsp.rules.packs.loading import Packs
from reef_lsp.rules.packs.values import Answer, Matched, PackRule, Refused, Request, Starting, Task
from reef_lsp.store.store import Store
from reef_lsp.system import os_calls, process

_CACHE = "rule-packs"
_MAX_BYTES = 1_000_000
_STEP_SECONDS = 10.0  # of CPU, for one rule on one file
_Known = dict[str, tuple[str, Matched]]  # by path, with the file's digest


def installed() -> object:
    """Changes with ast-grep, and does not import it."""
    spec = find_spec("ast_grep_py")
    return spec and spec.origin and stamp_of(spec.origin)


def match(
    packs: Packs, tree: FileTree, paths: Sequence[str], store: Store, timeout: float
) -> dict[str, Matched]:
    """For each of `paths` that a rule applies to. Raises ReefError for a bad pack."""
    if not packs.rules:
        return {}
    if (ast_grep := installed()) is None:
        raise ReefError(
            "this project has rule packs, and ast-grep-py, which matches them, is not installed",
            "Install Reef with the extra `[rules]`. On Alpine and Windows arm64, that needs Rust.",
        )
    key = fingerprint(packs.digest, ast_grep)
    stored = store.cached(_CACHE, key, _Known)  # only packs that were found sound have any
    known = {
        path: (digest, matched)
        for path, (digest, matched) in (stored or {}).items()
        if path in tree and tree.digest(path) == digest
    }
    tasks, unread = _tasks(packs, tree, [path for path in paths if path not in known])
    if tasks or stored is None:
        request = Request(packs.rules, tasks, min(_STEP_SECONDS, timeout / 2))
        for path, matched in _run(request, timeout).items():
            known[path] = tree.digest(path) or "", matched
        store.cache(_CACHE, key, known)
    return {path: known[path][1] for path in paths if path in known} | unread


def _tasks(
    packs: Packs, tree: FileTree, paths: Sequence[str]
) -> tuple[list[Task], dict[str, Matched]]:
    tasks: list[Task] = []
    problems = {}
    for path in paths:
        if not (applying := list(packs.applying(path))):
            continue
        if not tree.is_inside(path):
            problems[path] = "it is a link that leads outside the workspace"
        elif (text := tree.text(path)) is None:
            problems[path] = "it changed while it was read"
        elif len(text.utf8) > _MAX_BYTES:
            problems[path] = "it is larger than 1 MB"
        else:
            tasks += (Task(path, language, text.utf8, numbers) for language, numbers in applying)
    return tasks, {path: Matched(path, (), 0, problem) for path, problem in problems.items()}


def _run(request: Request, timeout: float) -> Mapping[str, Matched]:
    done = process.run(
        [sys.executable, "-m", "reef_lsp.rules.packs.matcher"],
        # Python imports from its current folder, so that must be Reef's and not the project's.
        cwd=Path(reef_lsp.__file__).parent.parent,
        timeout=timeout,
        stdin=msgspec.msgpack.encode(request),
        env={"RUST_BACKTRACE": "0", "PYTHONSAFEPATH": None},
    )
    whole_lines = done.stdout.rpartition(b"\n")[0]
    answers: list[Answer] = msgspec.json.Decoder(Answer).decode_lines(whole_lines)
    last = answers[-1] if answers else None
    if isinstance(last, Refused):
        rule = request.rules[last.rule]
        raise ReefError(f"{rule.file}:{last.line}: {last.cause}", f"Correct the rule `{rule.id}`.")
    if done.code:
        raise _failure(done, last, request.rules)
    results: dict[str, Matched] = {}
    for answer in answers:
        if isinstance(answer, Matched):
            other = results.get(answer.path)
            results[answer.path] = _merged(other, answer) if other else answer
    return results


def _merged(one: Matched, other: Matched) -> Matched:
    """Of a file that was read as two languages."""
    error_line = min(one.error_line, other.error_line)
    return Matched(one.path, one.matches + other.matches, error_line, one.problem or other.problem)


def _failure(done: process.Completed, last: Answer | None, rules: Sequence[PackRule]) -> ReefError:
    if not isinstance(last, Starting):
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return ReefError(f"ast-grep {done.ending}: {said}", "Check Reef's installation.")
    what = "took too long" if os_calls.ran_out_of_cpu(done.code, done.stderr) else "crashed"
    if last.rule is None:
        cause = f"ast-grep {what} while it parsed {last.path}"
        return ReefError(cause, "Add the file to the rules' `ignores`.")
    rule = rules[last.rule]
    return ReefError(
        f"{rule.place}: ast-grep {what} on the rule `{rule.id}`"
        + (f", in {last.path}" if last.path else ""),
        "Simplify the rule, and see that its `utils` do not refer to each other without end.",
    )
