"""The pre-commit hook, under the real pre-commit and the real git."""

import json
from pathlib import Path

import pytest

from tests.cli.formats.samples import RUFF, SHELL
from tests.support.needs import need
from tests.support.project import Project

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"


@pytest.fixture
def acked(project):
    project.settings(RUFF)
    project.commit()
    project.write("a.py", SHELL)
    project.check()
    project.ack("a.py:6")
    project.git("add", "a.py")
    return project


def commit(project, *options):
    return project.run("git", "commit", "--message=Change", *options)


def test_pre_commit_refuses_an_unstaged_ack(acked, tmp_path):
    hooks = Project(tmp_path / "hooks")
    hooks.write(MANIFEST.name, MANIFEST.read_bytes())
    hooks.commit()
    revision = hooks.git("rev-parse", "HEAD").strip()
    repository = {"repo": str(hooks.root), "rev": revision, "hooks": [{"id": "reef-system"}]}
    acked.write(".pre-commit-config.yaml", json.dumps({"repos": [repository]}))
    acked.git("add", ".pre-commit-config.yaml")
    acked.env["PRE_COMMIT_HOME"] = str(tmp_path / "pre-commit")
    assert acked.run(need("pre-commit"), "install").code == 0

    refused = commit(acked)
    assert refused.code == 1 and acked.ack_files()[0].name in refused.err
    acked.git("add", ".reef")
    assert commit(acked).code == 0


def test_the_index_of_a_partial_commit_counts(acked):
    acked.write(".git/hooks/pre-commit", "#!/bin/sh\nexec reef check --staged-acks\n").chmod(0o755)
    acked.git("add", ".reef")
    assert "not staged" in commit(acked, "a.py").err
    assert commit(acked, "a.py", ".reef").code == 0


def test_the_workspace_may_be_a_folder_of_the_repository(project):
    project.write("web/.reef/config.toml", RUFF)
    project.commit()
    project.write("web/a.py", "import os\n")
    project.reef("-C", "web", "baseline", expect=0)
    hook = "#!/bin/sh\nexec reef -C web check --staged-acks\n"
    project.write(".git/hooks/pre-commit", hook).chmod(0o755)
    project.git("add", "web/a.py")
    assert "baseline/entries/ruff." in commit(project).err
    project.git("add", "web")
    assert commit(project).code == 0


def test_a_baseline_must_be_staged_with_the_entry_that_is_used(acked):
    acked.write("b.py", "import os\n")
    acked.reef("baseline", expect=0)
    acked.commit()
    acked.write("c.py", "import re\n")
    acked.reef("baseline", expect=0)
    acked.check("--staged-acks", expect=0)  # c.py is no part of the commit
    acked.git("add", "c.py")
    missing = acked.check("--staged-acks", expect=1).json["unstagedAcks"]
    assert missing == acked.git("ls-files", "--others", ".reef").split()
    acked.check(expect=0)


def test_no_filter_runs_and_line_ends_do_not_matter(acked):
    acked.git("add", ".reef")
    (file,) = acked.ack_files()
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    acked.write(".git/info/attributes", "* filter=mark\n")
    for direction in ("clean", "smudge"):
        acked.git("config", f"filter.mark.{direction}", "touch ran; cat")
    acked.check("--staged-acks", expect=0)
    assert not (acked.root / "ran").exists()
