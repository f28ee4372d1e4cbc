"""Governed runs through the real command, with shell scripts as workers."""

import itertools
import shlex
import textwrap
from dataclasses import dataclass
from pathlib import Path

from reef_lsp.agents.folder import read_events, read_run
from tests.support.needs import need
from tests.support.project import Result

JOBS = """
    import subprocess


    def tidy(name):
        return name.strip().lower()


    def start(command):
        return subprocess.run(command, shell=True)


    def describe(job):
        return f"{job.name} of {job.owner} since {job.started}"
"""
FIX = "sed -i 's/command, shell=True/command.split()/' app/jobs.py"

_numbers = itertools.count()


@dataclass
class Run:
    result: Result
    folder: Path

    @property
    def verdict(self):
        return read_run(self.folder).verdict

    @property
    def files(self):
        return list(read_run(self.folder).files)

    @property
    def failed(self):
        """The detail of each criterion that did not pass."""
        return {c.name: c.detail for c in read_run(self.folder).criteria if c.result != "passed"}

    @property
    def output(self):
        return [event.summary for event in self.events("output")]

    def problems(self, name):
        """All of a criterion's, of which its detail names only the first few."""
        return "\n".join(next(c for c in read_run(self.folder).criteria if c.name == name).problems)

    def events(self, kind):
        return [event for event in read_events(self.folder) if event.kind == kind]


def with_a_shell_call(project):
    project.write("ruff.toml", '[lint]\nselect = ["F", "S602"]\n')
    project.write("app/jobs.py", JOBS)
    return project


def shell(script):
    return shlex.join(["sh", "-ec", textwrap.dedent(script)])


def govern(project, *options, script=None, code="S602", expect=None, **more):
    folder = project.folder / f"run-{next(_numbers)}"
    options += ("--code", code) if code else ()
    options += ("--worker-command", shell(script)) if script and need("sh") else ()
    result = project.reef("run", "Fix it", "--out", str(folder), *options, expect=expect, **more)
    return Run(result, folder)


def contents(folder):
    """Every byte under a folder, `.git` too."""
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
