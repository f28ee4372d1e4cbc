"""Stores one of everything for a release: `python -m tests.compatibility.record`, once."""

import contextlib
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

from reef_lsp import __version__
from reef_lsp.engine.workspace import Workspace
from reef_lsp.settings.home import state_folder
from reef_lsp.tools import registry
from tests.analyzers.sarif.logs import log, region, result, run
from tests.compatibility.stored import STORED, answers, machine_paths_in
from tests.support.project import Project

JOBS = """
    import os
    import subprocess


    def start(command):
        return subprocess.run(command, shell=True)


    def one(job):
        assert job.name


    def two(job):
        assert job.owner


    def three(job):
        assert job.queue


    def four(job):
        assert job.limit


    def five(job):
        assert job.state


    def six(job):
        assert job.tries  # noqa: S101 - only the tests call this
"""
PLAN = 'task = "Tidy up"\n[[subtasks]]\nid = "imports"\ncodes = ["F401"]\nworker = "autofix"\n'


def decide(project):
    """An ack of each kind, a proposal, a baseline, and an imported finding that stays open."""
    project.write("ruff.toml", '[lint]\nselect = ["F401", "S101", "S602"]\n')
    project.write("app/jobs.py", JOBS)
    project.write("app/main.py", "from app.jobs import start\n\nstart('true')\n")
    project.write("deploy.yml", "user: root\n")
    key = project.folder / "key"
    project.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key)
    public = key.with_suffix(".pub").read_text().strip()
    project.write(".reef/allowed_signers", f"reviewer@example.invalid {public}\n")
    project.git("config", "user.signingkey", str(key))
    project.commit()
    project.check(expect=1)
    project.ack("app/jobs.py:6", "--scope=function", reason="function")
    project.ack("app/jobs.py:10", "--scope=statement", reason="statement")
    project.ack("app/jobs.py:14", "--expires=2999-12-31", reason="expiring")
    project.ack("app/jobs.py:18", "--sign", reason="signed")
    ack_as_agent(project, 26, "proposed")
    project.settings("[acks]\nallow-agents = true\n")
    ack_as_agent(project, 22, "by an agent")
    project.reef("adopt", "--remove-comments", expect=0)
    project.reef("baseline", "--code=F401", "--sign", expect=0)
    project.reef("ingest", "-", stdin=log(run(result("deploy.yml", region(1)))), expect=0)
    project.reef("index", expect=0)
    project.commit()


def ack_as_agent(project, line, reason):
    (id_,) = (f["findingId"] for f in project.findings() if f["line"] == line)
    workspace = Workspace(project.root, for_agent=True)
    registry.call(workspace, "finding_ack", {"fingerprint": id_, "reason": reason})


def work(project, out):
    project.write("app/spare.py", "import sys\n\nprint(1)\n")
    project.commit()
    (project.folder / "plan.toml").write_text(PLAN)
    fix = ("--code=F401", "--worker=autofix")
    project.reef("run", "Tidy up", *fix, "--out=../run", expect=0)
    project.reef("fleet", "--plan=../plan.toml", "--out=../fleet", expect=0)
    project.reef("audit-pack", "--out=../pack", expect=0)
    for name in ("run", "fleet", "pack"):
        shutil.copytree(project.folder / name, out / name)
    (out / "export.json").write_text(project.reef("evidence", "export", expect=0).out)
    checkpoint = project.reef("evidence", "checkpoint", "--sign", expect=0).out
    (out / "checkpoint.json").write_text(checkpoint)


def keep_state(project, out):
    state = state_folder(project.root)
    shutil.copytree(project.home / "checkpoints" / state.name, out / "checkpoints")
    (out / "state").mkdir()
    with contextlib.closing(sqlite3.connect(state / "reef.db", isolation_level=None)) as store:
        # What the cache knows of this checkout's place is of no use in any other.
        store.execute("DELETE FROM cache WHERE instr(value, CAST(? AS BLOB))", [str(project.root)])
        store.execute("VACUUM INTO ?", [str(out / "state/reef.db")])


def main():
    target = STORED / __version__ / "everything"
    if target.exists():
        sys.exit(f"error: {target} exists, and what a release stored is never made again")
    with tempfile.TemporaryDirectory() as folder:
        project, out = Project(folder), Path(folder, "out")
        os.environ.clear()
        os.environ.update(project.env)
        decide(project)
        work(project, out)
        (out / "answers.json").write_text(json.dumps(answers(project, out), indent=1) + "\n")
        keep_state(project, out)
        shutil.copytree(project.root, out / "project", ignore=shutil.ignore_patterns(".git"))
        if found := machine_paths_in(out):
            sys.exit(f"error: paths of this machine would be stored: {found}")
        shutil.copytree(out, target)


if __name__ == "__main__":
    main()
