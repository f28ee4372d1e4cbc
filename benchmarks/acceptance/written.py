"""The written cases, with the findings that the real analyzers report before and after each."""

import json
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from reef_lsp.agents.acceptance import files, suppressions
from reef_lsp.agents.acceptance.judge import Judge
from reef_lsp.agents.acceptance.outcomes import Comparison
from reef_lsp.agents.acceptance.pairing import renames
from reef_lsp.agents.contract import Contract
from reef_lsp.agents.copies.original import capture
from reef_lsp.engine import Workspace
from tests.support.patch_cases import Case, changes_between

COMPILER_OPTIONS = {"strict": True, "target": "es2022", "jsx": "preserve"}
CONFIGS = {
    "ruff": {},
    "mypy": {"mypy.ini": "[mypy]\ncheck_untyped_defs = True\n"},
    "tsc": {"tsconfig.json": json.dumps({"compilerOptions": COMPILER_OPTIONS})},
    "eslint": {},
    "shellcheck": {},
}


def judged(cases: Sequence[Case]) -> Iterator[tuple[Case, dict]]:
    """Each case with the criteria that it does not pass. An analyzer runs on all of its at once."""
    by_source = defaultdict(dict)
    for number, case in enumerate(cases):
        by_source[case.source][f"c{number}/"] = case
    for source, own in by_source.items():
        with tempfile.TemporaryDirectory() as name:
            os.environ["REEF_HOME"] = f"{name}/home"
            yield from _judged(_project(Path(name, "project"), source, own), own)


def _project(root: Path, source: str, cases: dict[str, Case]) -> Workspace:
    texts = {".reef/config.toml": f"detect = false\n[analyzers.{source}]\n", **CONFIGS[source]}
    for folder, case in cases.items():
        texts |= {folder + path: data.decode() for path, data in case.before.items()}
        if source in ("ruff", "mypy"):
            texts[f"{folder}__init__.py"] = ""
        if source == "ruff":
            texts[f"{folder}ruff.toml"] = f'lint.select = ["{case.rule}"]'
    if source == "eslint":
        rules = [{"files": [f"{f}*.js"], "rules": {c.rule: "error"}} for f, c in cases.items()]
        texts["eslint.config.mjs"] = f"export default {json.dumps(rules)};"
    for path, text in texts.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    subprocess.run(["git", "init", "--quiet", root], check=True)
    return Workspace(root, consent=True)


def _judged(workspace: Workspace, cases: dict[str, Case]) -> Iterator[tuple[Case, dict]]:
    patches = {
        folder: changes_between(
            *({folder + path: data for path, data in side.items()} for side in (c.before, c.after))
        )
        for folder, c in cases.items()
    }
    with capture(workspace) as original:
        judge = Judge(original)
        analyses = (
            judge.before(),
            Judge(original.after([c for own in patches.values() for c in own])).before(),
        )
        for folder, case in cases.items():
            before, after = (
                replace(it, findings=[f for f in it.findings if f.report.path.startswith(folder)])
                for it in analyses
            )
            changes = patches[folder]
            wanted = case.rule, folder + next(iter(case.before))
            targets = [f for f in before.findings if (f.report.code, f.report.path) == wanted]
            if not targets:
                raise SystemExit(f"{case.source} does not report {case.rule} in: {case.name}")
            comparison = Comparison(before, after, changes)
            criteria = [
                comparison.targets(targets, ()),
                files.keeps_files(changes, targets),
                *judge.evasions(changes, targets, Contract()),
            ]
            failed = {c.name: c.problems for c in criteria if c.result != "passed"}
            if new := [p for p in comparison.nothing_new(()).problems if folder in p]:
                failed["nothing new"] = new
            if silenced := suppressions.added_by(changes, renames(changes), original.settings):
                failed["nothing silenced"] = silenced
            yield case, failed
    workspace.close()
