"""The CI jobs that `reef init` writes."""

import shlex

import pytest
import yaml

from reef_lsp.engine.setup import ci_job
from tests.support.needs import need

FOLDERS = ["", "it's: a #folder"]


@pytest.mark.parametrize("folder", FOLDERS)
@pytest.mark.parametrize("lock", [None, "pnpm-lock.yaml"])
def test_actionlint_accepts_the_workflow(project, folder, lock):
    project.write(ci_job.GITHUB_FILE, ci_job.github_workflow(folder, "3.12", lock))
    done = project.run(need("actionlint"), ci_job.GITHUB_FILE)
    assert done.code == 0, done.out


@pytest.mark.parametrize("folder", FOLDERS)
@pytest.mark.parametrize(
    ("pipeline", "stage"),
    [
        ("", None),
        ("stages: [build, test]\n", None),
        ("stages: [lint, ship]\nother: !reference [a, b]\n", "lint"),
    ],
)
def test_the_gitlab_job_is_in_a_stage_that_exists(folder, pipeline, stage):
    job = yaml.safe_load(ci_job.gitlab_job(folder, "3.12", pipeline))["reef"]
    assert job.get("stage") == stage
    assert shlex.split(job["script"][-1]) == ["reef", *["-C", folder] * bool(folder), "check"]
