"""The GitHub Action at the repository's root."""

import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.needs import need
from tests.support.project import SCRIPTS
from tests.support.samples import select

ROOT = Path(__file__).resolve().parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))


def run_steps(project, steps, **given):
    """As a runner does. Returns the last step's result, the summary and the outputs."""
    inputs = {name: each["default"] for name, each in ACTION["inputs"].items()} | given
    summary, outputs = project.folder / "summary.md", project.folder / "outputs"
    env = {
        "CI": "true",
        "GITHUB_ACTION_PATH": str(project.folder / "action"),
        "GITHUB_OUTPUT": str(outputs),
        "GITHUB_STEP_SUMMARY": str(summary),
        "RUNNER_TEMP": str(project.folder),
    }

    def filled(text):
        return re.sub(r"\$\{\{ inputs\.([\w-]+) \}\}", lambda found: inputs[found[1]], text)

    for step in steps:
        assert "${{" not in step["run"] and step.get("if") in (None, "inputs.since != ''")
        if "if" not in step or inputs["since"]:
            own = {name: filled(value) for name, value in step["env"].items()}
            shell = "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]
            result = project.run(
                *shell, cwd=filled(step.get("working-directory", ".")), env=env | own
            )
            assert result.code == 0 or step is steps[-1], result.err
    return result, summary.read_text(), outputs.read_text()


def test_actionlint_accepts_the_action_and_its_steps(project):
    need("shellcheck")
    shutil.copy(ROOT / "action.yml", project.root)
    steps = yaml.safe_load(yaml.dump(ACTION["runs"]["steps"]))
    use = {"uses": "./", "with": dict.fromkeys(ACTION["inputs"], "x")}
    # It reads an action's steps only where they stand in a workflow.
    workflow = {
        "on": {
            "workflow_call": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}
        },
        "jobs": {"reef": {"runs-on": "ubuntu-latest", "steps": [use, *steps]}},
    }
    project.write(".github/workflows/reef.yml", yaml.dump(workflow))
    result = project.run(need("actionlint"))
    assert result.code == 0, result.out + result.err


def test_it_installs_checks_a_shallow_clone_and_writes_the_summary(project):
    select(project)
    project.write("a.py", "import os\n")
    project.commit()
    base = project.git("rev-parse", "HEAD").strip()
    project.git("switch", "-c", "work")
    project.write("b.py", "eval('1')\n")
    project.check()
    project.ack("b.py:1", reason="A constant")
    runner = project.clone()
    action = runner.folder / "action"
    shutil.copytree(ROOT / "reef_lsp", action / "reef_lsp", ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "hatch_build.py", "README.md"):
        shutil.copy(ROOT / name, action)

    result, summary, outputs = run_steps(
        runner, ACTION["runs"]["steps"], since=base, python=sys.executable
    )
    assert (result.code, outputs) == (0, "verdict=pass\n"), result.err
    assert "::notice file=b.py,line=1" in result.out
    assert "## Reef: pass" in summary and "A constant" in summary


@pytest.mark.parametrize(
    ("args", "code", "verdict"), [("", 1, "fail"), ("--nonsense", 2, "unknown")]
)
def test_the_step_fails_as_the_check_does(project, args, code, verdict):
    (project.folder / "reef").symlink_to(SCRIPTS.parent)
    project.write("a.py", "import os\n")
    result, summary, outputs = run_steps(project, ACTION["runs"]["steps"][1:], since="", args=args)
    assert (result.code, outputs) == (code, f"verdict={verdict}\n")
    assert summary.startswith(f"## Reef: {verdict}")
