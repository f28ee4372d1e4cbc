"""Fleets through the real command, with shell scripts as workers."""

import json

from reef_lsp.agents.fleet.folder import read_events, read_fleet
from tests.agents.governed import shell
from tests.support.samples import select

UNUSED = "import os\n\nprint(1)\n"
BOTH = "import os\nimport subprocess\n\n\ndef go(c):\n    return subprocess.run(c, shell=True)\n"
NO_SHELL = "sed -i 's/c, shell=True/c.split()/' jobs.py"


def with_unused_imports(project, *names):
    select(project)
    for name in names:
        project.write(name, UNUSED)
    return project


def step(id_, script, check="true", **more):
    """A subtask whose only goal is a command."""
    contract = {"commands": [shell(check)]}
    return {"id": id_, "worker-command": shell(script), "contract": contract, **more}


def plan(project, *steps, **more):
    file = project.folder / "plan.json"
    file.write_text(json.dumps({"subtasks": steps, **more}))
    return f"--plan={file}"


def fleet(project, *options, expect, **more):
    return project.reef("fleet", "--out", out(project), *options, expect=expect, **more)


def out(project):
    return project.folder / "fleet"


def verdicts(project):
    return {subtask.id: subtask.verdict for subtask in read_fleet(out(project)).subtasks}


def kinds(project):
    return [event.kind for event in read_events(out(project))]
