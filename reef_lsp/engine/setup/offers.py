"""What `reef init` can write outside `.reef/`, if a person says so."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path

from msgspec import Struct

from reef_lsp.analyzers.packages import text_of
from reef_lsp.engine.setup import ci_job, hook_file
from reef_lsp.engine.setup.pre_commit import FILE, PreCommit
from reef_lsp.engine.setup.saved_file import SavedFile
from reef_lsp.files import git
from reef_lsp.files.paths import relative_to

_RUNS_REEF = re.compile(r"\breef\b(?: -C \S+)? check\b|uses: \S*reef", re.IGNORECASE)
_SET_URL = "Set the CI variable REEF_URL to the repository that you install Reef from."


class SetupStep(Struct, frozen=True):
    what: str  # completes "Shall Reef ...?"
    accept: Callable[[], str]  # returns what to tell the user


def offers(root: Path, sources: Collection[str]) -> Iterator[SetupStep]:
    """Each is worked out when its turn comes, from the files as the last one left them."""
    top = Path(os.path.realpath(git.line(root, "rev-parse", "--show-toplevel") or root))
    folder = "" if top == root else relative_to(top, root) or ""
    yield from _swap(root, sources)
    yield from _hook(root, folder)
    yield from _job(root, top, folder)


def rival_hooks(root: Path, sources: Collection[str]) -> Iterator[str]:
    """Warnings about the hooks that know nothing of acks."""
    for use in PreCommit(root).uses:
        if use.source in sources and not use.is_manual:
            harm = "rewrites code that you ack" if use.fixes else "still fails on what you ack"
            instead = "`reef fix`" if use.fixes else "`reef check --staged-acks`"
            yield f"T{use.origin[1:]} {harm}. Run {instead} in its place."


def _has_hook(hooks: PreCommit, ids: Collection[str], entry: str) -> bool:
    return any(hook.id in ids or entry in (hook.entry or "") for hook in hooks.other_hooks)


def _swap(root: Path, sources: Collection[str]) -> Iterator[SetupStep]:
    hooks = PreCommit(root)
    fixing = [
        use for use in hooks.uses if use.fixes and use.source in sources and not use.is_manual
    ]
    places = {use.place for use in fixing if use.place}

    def swap() -> str:
        is_there = _has_hook(hooks, ["reef-fix", "reef-fix-system"], "reef fix")
        hooks.file.write(hook_file.with_fix_hook(hooks.file.text, places, is_there=is_there))
        return f"Changed {FILE}. Its hook needs `reef` on PATH."

    if places:
        names = ", ".join(hooks.config.repos[repo].hooks[own].id for repo, own in sorted(places))
        yield SetupStep(f"swap the fixing hook {names} for reef-fix, which spares acked code", swap)


def _hook(root: Path, folder: str) -> Iterator[SetupStep]:
    hooks = PreCommit(root)

    def add() -> str:
        hooks.file.write(hook_file.with_check_hook(hooks.file.text))
        return f"Changed {FILE}. Its hook needs `reef` on PATH."

    if hooks.config.repos:
        if not _has_hook(hooks, ["reef", "reef-system"], "reef check"):
            yield SetupStep(f"add Reef's hook to {FILE}", add)
    # With `core.hooksPath`, the hooks belong to another tool, or to every repository.
    elif not git.setting(root, "core.hooksPath"):
        name = git.line(root, "rev-parse", "--git-path", "hooks/pre-commit")
        if name and not os.path.lexists(root / name):
            yield SetupStep(
                f"write the commit hook {name}", partial(_write_hook, root / name, folder)
            )


def _write_hook(file: Path, folder: str) -> str:
    place = folder and f" -C {shlex.quote(folder)}"
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(os.fsencode(f"#!/bin/sh\nexec reef{place} check --staged-acks\n"))
    file.chmod(0o755)
    return "Wrote the hook. Git does not share it, so each clone needs its own."


def _job(root: Path, top: Path, folder: str) -> Iterator[SetupStep]:
    jobs = [top / ci_job.GITLAB_FILE, *top.glob(".github/workflows/*.y*ml")]
    if any(_RUNS_REEF.search(text_of(file)) for file in jobs):
        return
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    if jobs[0].is_file():
        file = SavedFile(top, ci_job.GITLAB_FILE)
        if not re.search(r"(?m)^reef:", file.text):
            text = f"{file.text.rstrip()}\n\n{ci_job.gitlab_job(folder, python, file.text)}"
            yield SetupStep(f"add a job to {file.name}", partial(_write_job, file, text))
    elif not os.path.lexists(top / ci_job.GITHUB_FILE):
        lock = next((name for name in ci_job.NODE_LOCKS if (root / name).exists()), None)
        file, text = (
            SavedFile(top, ci_job.GITHUB_FILE),
            ci_job.github_workflow(folder, python, lock),
        )
        yield SetupStep(f"write the CI job {file.name}", partial(_write_job, file, text))


def _write_job(file: SavedFile, text: str) -> str:
    file.write(text)
    return f"Wrote {file.name}. {_SET_URL}"
