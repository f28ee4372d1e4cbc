"""Seeded random programs and edits, through the real engine and real ruff."""

import random
import shutil
from collections import Counter

import pytest

from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.ack import Scope
from tests.support.project import RUFF
from tests.support.samples import select

SEEDS = range(6)


def program(rng, words):
    """Files of functions, whose flagged statements draw on `words`; few words make many twins."""

    def function(name):
        lines = [
            rng.choice(["assert x, '{}'", "assert len(x) > 1, '{}'", "print('{}', x)"]).format(
                next(words)
            )
            for _ in range(rng.randint(2, 5))
        ]
        return [f"def {name}(x):", *(f"    {line}" for line in lines), ""]

    return {f"m{n}.py": [function(f"f{n}_{k}") for k in range(4)] for n in range(3)}


def write(project, files):
    for file in project.root.glob("*.py"):
        file.unlink()
    for path, functions in files.items():
        project.write(path, "\n".join(line for function in functions for line in function).encode())


def refactor(rng, files):
    """Nothing here touches a flagged statement."""
    functions = [function for functions in files.values() for function in functions]
    for function in rng.sample(functions, 4):
        function[0] = f"def renamed{rng.getrandbits(32)}(x):"
    for function in rng.sample(functions, 4):
        function.insert(rng.randint(1, len(function) - 1), rng.choice(["    # Note", "    y = 0"]))
    rng.shuffle(functions)
    return {f"{rng.choice('mn')}{n}.py": functions[n::3] for n in range(3)}


@pytest.fixture
def workspace(project):
    select(project, "S101")
    return Workspace(project.root, consent=True, state=project.home)


def checked(workspace):
    workspace.run()
    return workspace.snapshot().view().findings


def ack_half(rng, workspace):
    findings = checked(workspace)
    chosen = rng.sample(findings, len(findings) // 2)
    workspace.ack([finding.id for finding in chosen], "Reviewed", scope=Scope.STATEMENT)
    return chosen


def word(finding):
    return finding.snippet.replace('"', "'").split("'")[1]


@pytest.mark.parametrize("seed", SEEDS)
def test_edits_that_keep_the_meaning_keep_the_acks(project, workspace, seed):
    rng = random.Random(seed)
    files = program(rng, map("w{}".format, range(1000)))
    write(project, files)
    acked = set(map(word, ack_half(rng, workspace)))
    write(project, refactor(rng, files))
    project.run(RUFF, "format", "--no-cache")
    assert {word(finding) for finding in checked(workspace) if finding.ack} == acked


@pytest.mark.parametrize("seed", SEEDS)
def test_a_changed_token_lapses_the_ack(project, workspace, seed):
    rng = random.Random(seed)
    write(project, program(rng, map("w{}".format, range(1000))))
    for finding in (acked := ack_half(rng, workspace)):
        old, new = rng.choice(
            [("x", "y"), ("'w", "'v"), ("assert ", "assert not "), (", ", " + 1, ")]
        )
        project.edit(finding.report.path, finding.snippet, finding.snippet.replace(old, new, 1))
    findings = checked(workspace)
    assert not [finding for finding in findings if finding.ack]
    assert {(f.report.path, f.line) for f in findings if f.lapse} == {
        (f.report.path, f.line) for f in acked
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_an_ack_never_covers_two_findings_and_needs_no_history(project, workspace, seed):
    rng = random.Random(seed)
    files = program(rng, iter(lambda: rng.choice("ab"), None))
    write(project, files)
    acked = ack_half(rng, workspace)
    assert sum(bool(finding.ack) for finding in checked(workspace)) == len(acked)
    for _ in range(4):
        functions = rng.choice(list(files.values()))
        original = rng.choice(functions)
        functions.append([f"def copy{rng.getrandbits(32)}(x):", *original[1:]])
        original.insert(rng.randint(1, len(original) - 1), rng.choice(original[1:-1]))
        files = refactor(rng, files) if rng.random() < 0.5 else files
        write(project, files)
        held = {(f.report.path, f.line): f.ack.id for f in checked(workspace) if f.ack}
        assert set(Counter(held.values()).values()) <= {1}

        shutil.rmtree(project.folder / "empty", ignore_errors=True)
        fresh = Workspace(project.root, consent=True, state=project.folder / "empty")
        assert {(f.report.path, f.line): f.ack.id for f in checked(fresh) if f.ack} == held
        for path in files:
            alone = {
                (path, f.line): f.ack.id for f in fresh.snapshot().view([path]).findings if f.ack
            }
            assert alone == {place: id_ for place, id_ in held.items() if place[0] == path}
