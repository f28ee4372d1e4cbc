"""The CI job. Reef is in no registry, so it is installed from where the team says: REEF_URL."""

import contextlib
import json
import shlex

import yaml

GITHUB_FILE = ".github/workflows/reef.yml"
GITLAB_FILE = ".gitlab-ci.yml"
_URL = '"${REEF_URL:?Set the variable REEF_URL to the repository that you install Reef from}"'
_INSTALL_NODE = {
    "package-lock.json": "npm ci",
    "pnpm-lock.yaml": "corepack pnpm install --frozen-lockfile",
    "yarn.lock": "corepack yarn install",
}
NODE_LOCKS = tuple(_INSTALL_NODE)

_GITHUB = """\
name: Reef
on: [pull_request]
permissions:
  contents: read
jobs:
  reef:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "{python}"
      # Install here whatever the analyzers need beside their `packages` in .reef/config.toml.
{steps}\
      - name: Fetch Reef
        env:
          REEF_URL: ${{{{ vars.REEF_URL }}}}
        run: git clone --depth=1 -- {url} .reef/action
      - uses: ./.reef/action
"""
_GITLAB = """\
reef:
  image: python:{python}
  script:
    # Install here whatever the analyzers need beside their `packages` in .reef/config.toml.
    - pip install git+{url}
    - {command}
"""


def github_workflow(folder: str, python: str, lock: str | None) -> str:
    """`folder` is the workspace, from the root of the repository."""
    inside = f"working-directory: {json.dumps(folder)}\n"
    steps = f"      - run: {_INSTALL_NODE[lock]}\n" if lock else ""
    steps += f"        {inside}" if lock and folder else ""
    text = _GITHUB.format(python=python, steps=steps, url=_URL)
    return text + (f"        with:\n          {inside}" if folder else "")


def gitlab_job(folder: str, python: str, pipeline: str) -> str:
    """`pipeline` is the text that the job is added to."""
    command = f"reef -C {shlex.quote(folder)} check" if folder else "reef check"
    job = _GITLAB.format(python=python, url=_URL, command=json.dumps(command))
    # A job is in the stage `test` unless it says otherwise, and GitLab refuses one that is missing.
    with contextlib.suppress(yaml.YAMLError):
        for document in yaml.load_all(pipeline, yaml.BaseLoader):  # which lets `!reference` pass
            stages = document.get("stages") if isinstance(document, dict) else None
            if stages and isinstance(stages, list) and "test" not in stages:
                return f"{job}  stage: {json.dumps(stages[0])}\n"
    return job
