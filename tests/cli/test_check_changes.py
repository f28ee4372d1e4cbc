"""`check_changes`: only what an edit adds, and what acceptance would object to."""

from reef_lsp.engine import Workspace
from reef_lsp.tools.registry import call
from tests.support.repositories import add_submodule, repository

JOB = "import subprocess\ndef go(cmd):\n    print(subprocess, cmd)\n    subprocess.run({})\n"


def test_an_edit_is_clean_only_if_it_adds_nothing_and_evades_nothing(project, monkeypatch):
    monkeypatch.setenv("REEF_HOME", str(project.home))
    project.write("app/ruff.toml", 'lint.select = ["F", "S602"]\n')
    project.write("app/.reef/config.toml", "")
    project.write("app/old.py", "import os\n")
    project.write("app/job.py", JOB.format("cmd, shell=True"))
    project.write("app/test_job.py", "def test_it():\n    assert 1 + 1 == 2\n")
    add_submodule(project, repository(project, "lib", {"a.go": "", "b.go": ""}), "app/lib")
    project.commit()
    workspace = Workspace(project.root / "app", consent=True)

    def checked(**asked):
        said = call(workspace, "check_changes", asked)
        objected = [
            (each["criterion"], each["message"].split(": ")[0]) for each in said["objections"]
        ]
        return said["verdict"], [each["subjectId"] for each in said["findings"]], objected

    project.write("app/job.py", JOB.format("cmd.split()"))
    assert checked() == ("pass", [], [])
    project.write("app/new.py", "import sys\n")
    assert checked() == ("fail", ["new.py"], [])
    project.write("app/new.py", "import sys  # noqa: F401\n")
    project.write("app/job.py", JOB.rpartition("    sub")[0])
    (project.root / "app/test_job.py").unlink()
    project.commit()
    places = {
        "nothing silenced": "new.py:1",
        "code kept": "job.py:4",
        "tests kept": "test_job.py:1",
    }
    assert checked(since="HEAD~1") == ("fail", [], list(places.items()))
    assert checked() == ("pass", [], [])
    project.write("app/main.go", "package main\nfunc (")
    assert checked() == ("unknown", [], [])
    project.write("app/fine.py", "x = 1\n")
    project.write("app/notes.md", "Prose\n")
    project.write("app/deploy", "#!/bin/sh\nrm -r $1\n")
    project.write("app/dist/left_out.py", "import os\n")
    project.write("app/drop.sql", "DROP TABLE users;\n")
    project.write("app/lib/a.go", "func (")
    said = call(workspace, "check_changes", {})
    unchecked = ["deploy", "dist/left_out.py", "drop.sql", "lib/a.go", "main.go"]
    assert (said["verdict"], said["uncheckedFiles"]) == ("unknown", unchecked)
    workspace.close()
