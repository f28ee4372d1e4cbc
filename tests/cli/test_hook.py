"""The pre-commit hook, under the real pre-commit and the real git."""

import json
from pathlib import Path

import pytest

from reef_lsp.engine import CheckRequest, Workspace
from reef_lsp.files import disk
from tests.cli.formats.samples import RUFF, SHELL
from tests.support.needs import need
from tests.support.project import Project

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
HOOK = "#!/bin/sh\nexec reef check --staged-acks\n"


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


@pytest.fixture
def hooked(project):
    project.write("ruff.toml", 'lint.select = ["F", "S602"]\n')
    project.write("a.py", "x = 1\n")
    project.commit()
    project.write(".git/hooks/pre-commit", HOOK).chmod(0o755)
    return project


def test_the_staged_text_is_judged_and_nothing_is_touched(hooked):
    hooked.check(expect=0)
    hooked.write("a.py", "import os\n")
    hooked.git("add", "a.py")
    hooked.write("a.py", "x = 2\n")
    index = (hooked.root / ".git/index").read_bytes()
    assert "import os" in hooked.reef("check", "--staged-acks", expect=1).out
    assert (hooked.root / ".git/index").read_bytes() == index
    assert hooked.findings() == []
    assert commit(hooked).code == 1
    assert commit(hooked, "--all").code == 0


def test_what_is_not_staged_changes_nothing(hooked):
    hooked.write("a.py", "x = 2\n")
    hooked.git("add", "a.py")
    for path in ("a.py", "scratch.py", "planned.py"):
        hooked.write(path, "import os\n")
    hooked.git("add", "--intent-to-add", "planned.py")
    hooked.write("ruff.toml", "broken")
    hooked.settings("broken")
    assert commit(hooked).code == 0


def test_the_first_commit_and_a_rename_are_judged(project):
    project.write(".git/hooks/pre-commit", HOOK).chmod(0o755)
    project.write("a.txt", "import os\n")
    project.write("b.py", "import os\n")
    project.git("add", ".")
    assert commit(project).code == 1
    project.write("b.py", "x = 1\n")
    assert commit(project, "--all").code == 0
    project.git("mv", "a.txt", "a.py")
    assert commit(project).code == 1


def test_only_the_staged_files_are_checked(hooked):
    hooked.write("old.py", "import os\n")
    hooked.git("add", ".")
    commit(hooked, "--no-verify")
    hooked.write("a.py", "x = 2\n")
    hooked.git("add", ".")
    assert "1 file" in hooked.reef("check", "--staged-acks", expect=0).out
    hooked.git("reset", "--hard")
    hooked.check("--staged-acks", expect=1)  # no commit is being made, so all is checked
    hooked.write("README.md", "Words\n")
    hooked.git("add", ".")
    assert commit(hooked).code == 0


def test_only_the_staged_files_are_checked_once_they_have_settled(hooked, monkeypatch):
    monkeypatch.setattr(disk, "SETTLED_NS", -(10**10))
    hooked.settings('[analyzers.ruff]\nscope = "workspace"\n')
    hooked.write("old.py", "import os\n")
    hooked.git("add", ".")
    commit(hooked, "--no-verify")
    hooked.write("a.py", "x = 2\n")
    hooked.git("add", ".")
    workspace = Workspace(hooked.root, consent=True, state=hooked.folder / "state")
    result = workspace.check(CheckRequest(staged_acks=True))
    assert (result.findings, result.sources[0].checked_files) == ([], 1)


def test_an_ack_of_one_source_does_not_pass_the_same_report_of_another(hooked):
    hooked.write("a.py", "import os\n")
    log = hooked.run("ruff", "check", "--output-format=sarif", "--no-cache").json
    log["runs"][0]["tool"]["driver"]["name"] = "other"
    hooked.reef("ingest", "-", stdin=json.dumps(log).encode())
    hooked.ack("a.py:1")
    hooked.git("add", ".")
    assert [f["sourceTool"] for f in hooked.check("--staged-acks", expect=1).findings] == ["ruff"]


def test_a_staged_configuration_counts_for_all_files(hooked):
    hooked.write("ruff.toml", 'lint.select = ["D100"]\n')
    hooked.git("add", ".")
    hooked.write("ruff.toml", 'lint.select = ["F"]\n')
    assert "D100" in commit(hooked).err


def test_the_removal_of_an_ack_opens_its_finding(acked):
    acked.commit()
    acked.git("rm", "--cached", "-r", ".reef/acks")
    assert acked.check("--staged-acks", expect=1).json["unstagedAcks"]


def test_an_edit_lapses_an_ack_in_a_file_that_is_not_staged(hooked):
    hooked.write("b.py", 'CMD = "ls " + str(1)\n')
    hooked.write("a.py", "import subprocess\nfrom b import CMD\nsubprocess.run(CMD, shell=True)\n")
    hooked.check()
    hooked.ack("a.py:3", "--scope=flow")
    hooked.commit()
    hooked.write("c.py", "x = 1\n")
    hooked.git("add", ".")
    assert "1 file" in hooked.reef("check", "--staged-acks", expect=0).out
    hooked.write("b.py", "CMD = input()\n")
    assert "a.py:3" in commit(hooked, "b.py").err


def test_a_type_checker_sees_the_whole_commit_and_no_more(hooked):
    hooked.settings(f"[analyzers.mypy]\nexecutable = {json.dumps(str(need('mypy')))}\n")
    hooked.write("mypy.ini", "[mypy]\nmypy_path = $MYPY_CONFIG_FILE_DIR\n")
    hooked.write("a.py", "from b import x\n\nprint(x)\n")
    hooked.git("add", ".")
    hooked.write("b.py", "x = 1\n")
    for _ in range(2):  # the second time from its cache, in another copy
        found = hooked.check("--staged-acks", expect=1).findings
        assert [each["code"] for each in found] == ["import-not-found"]
        assert "reef-scratch" not in json.dumps(found)


def test_a_submodule_counts_as_it_is_staged(hooked, tmp_path):
    library = Project(tmp_path / "library")
    library.write("lib.py", "import os\n")
    library.commit()
    hooked.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "lib")
    hooked.write("lib/lib.py", "x = 1\n")
    assert "lib/lib.py:1" in commit(hooked).err


def test_since_and_other_formats_work_on_the_staged_text(hooked):
    hooked.write("a.py", "import os\n")
    hooked.git("add", ".")
    commit(hooked, "--no-verify")
    hooked.write("a.py", "import os\nimport re\n")
    hooked.git("add", ".")
    hooked.write("a.py", "")
    out = hooked.reef("check", "--staged-acks", "--since=HEAD", "--format=github", expect=1).out
    assert "file=a.py,line=2" in out and "line=1," not in out


def test_a_search_path_leads_to_the_staged_code(hooked):
    hooked.settings(f"[analyzers.mypy]\nexecutable = {json.dumps(str(need('mypy')))}\n")
    hooked.write("mypy.ini", "[mypy]\nfiles = a.py\n")
    hooked.write("a.py", "from b import x\n\ny: int = x\n")
    hooked.write("lib/b.py", "x = ''\n")
    hooked.git("add", ".")
    hooked.write("lib/b.py", "x = 1\n")
    found = hooked.check("--staged-acks", env={"MYPYPATH": str(hooked.root / "lib")}).findings
    assert [finding["code"] for finding in found] == ["assignment"]


def test_files_that_are_not_staged_are_not_said_to_be_left_out(project):
    project.write("a.py", "x = 1\n")
    project.commit()
    project.write("b.py", "x = 1\n")
    project.git("add", "b.py")
    assert "Checked: ruff 1 file." in project.reef("check", "--staged-acks", expect=0).out
