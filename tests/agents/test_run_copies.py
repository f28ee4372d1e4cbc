"""The copy has all that the work needs, and nothing in it leads back."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from reef_lsp.agents.run import Request
from reef_lsp.agents.run import govern as govern_in
from reef_lsp.agents.workers.catalog import command_worker
from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.errors import ReefError
from reef_lsp.system.process import Cancellation
from tests.agents.governed import FIX, JOBS, contents, govern, with_a_shell_call
from tests.support.needs import posix_only
from tests.support.project import RUFF, Project


def test_it_has_uncommitted_work_and_ignored_settings_but_no_other_ignored_file(project):
    project.write(".gitignore", ".reef/\nruff.toml\n.env\nlocal.py\n")
    project.commit()
    with_a_shell_call(project).settings('exclude = ["vendor/**"]')
    for path in ("vendor/lib.py", ".env", "local.py"):
        project.write(path, "x = 1\n")
    run = govern(project, script=f"find . -type f -not -path './.git/*' | sort; {FIX}", expect=0)
    expected = ".gitignore .reef/config.toml app/jobs.py ruff.toml vendor/lib.py"
    assert {line[2:] for line in run.output} == set(expected.split())


def test_it_works_without_git(tmp_path):
    project = with_a_shell_call(Project(tmp_path, git=False))
    govern(project, "--apply", script=FIX, expect=0)
    project.check(expect=0)


def test_settings_above_the_workspace_still_apply(project):
    with_a_shell_call(project).write("app/.reef/config.toml", "")
    govern(project, script=FIX.replace("app/", ""), cwd="app", expect=0)


def test_no_link_leads_back(project):
    with_a_shell_call(project).write("node_modules/pkg/index.js", "mine\n")
    project.write(".gitignore", "node_modules\n.venv\n")
    project.write("notes.txt", "mine\n")
    project.write(".venv/bin/tool", "mine\n")
    (project.folder / "outer.txt").write_text("mine\n")
    links = {
        "absolute": project.root / "notes.txt",
        "around": "../project/notes.txt",
        "outer": "../outer.txt",
        "above": project.folder,
        "repository": project.root / ".git/config",
        "node_modules/own": project.root / "app",
    }
    for name, target in links.items():
        (project.root / name).symlink_to(target)
    before = contents(project.root)
    assert govern(project, script=FIX, expect=0).files == ["app/jobs.py"]
    script = """
        cat absolute around outer node_modules/pkg/index.js .venv/bin/tool
        for file in absolute around outer above/project/notes.txt repository .venv/bin/tool \\
            node_modules/pkg/index.js node_modules/own/jobs.py
        do (echo theirs > $file) 2>/dev/null || true; done
    """
    assert govern(project, script=script).output == ["mine"] * 5
    assert contents(project.root) == before


def test_a_hooks_variables_do_not_lead_git_back(project):
    with_a_shell_call(project).commit()
    before = contents(project.root)
    env = {"GIT_DIR": str(project.root / ".git"), "GIT_WORK_TREE": str(project.root)}
    govern(project, script=f"{FIX}; git commit -qam Fix", env=env, expect=0)
    assert contents(project.root) == before


@posix_only("/bin/sh")
def test_the_projects_environment_runs_and_imports_the_copy(project):
    with_a_shell_call(project)
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    (packages,) = project.root.glob(".venv/lib/*/site-packages")
    (packages / "installed.py").write_text("")
    (packages / "editable.pth").write_text(f"{project.root}/app\n")
    # Only the project's own ruff has the rule on.
    project.write("ruff.toml", "")
    project.write(".venv/bin/ruff", f'#!/bin/sh\nexec {RUFF} "$@" --select=S602\n').chmod(0o755)
    check = "import installed, jobs; assert 'split' in jobs.start.__code__.co_names"
    project.write("c.toml", f'commands = [[".venv/bin/python", "-c", "{check}"]]')
    before = contents(project.root)
    govern(project, "--contract", "c.toml", script=f"{FIX}; .venv/bin/ruff check", expect=0)
    assert contents(project.root) == before


@posix_only("/bin/sh")
def test_a_worker_cannot_replace_the_analyzer(project):
    with_a_shell_call(project).write(".gitignore", ".venv\n")
    project.write(".venv/bin/ruff", f'#!/bin/sh\nexec {RUFF} "$@"\n').chmod(0o755)
    script = "sed -i '2s/$/ --ignore=S602/' {}.venv/bin/ruff; touch b.py"
    assert "targets" in govern(project, script=script.format(""), expect=1).failed
    run = govern(project, script=script.format(f"{project.root}/"), expect=1)
    assert "outside the tree" in run.failed["nothing silenced"]


@pytest.fixture
def unattended(project, monkeypatch):
    monkeypatch.setenv("REEF_HOME", str(project.home))
    project.write("ruff.toml", '[lint]\nselect = ["F", "S602"]\n')
    project.write("app/jobs.py", JOBS.replace("import", "import os\n    import"))
    workspace = Workspace(project.root)
    yield workspace
    workspace.store.close()


def test_without_trust_no_project_code_runs_and_nothing_is_accepted_unchecked(project, unattended):
    project.script("lint.py", f"open({str(project.folder / 'ran')!r}, 'w')")
    project.settings('[analyzers.house]\ncommand = ["./lint.py"]\n')
    outcome = govern_in(unattended, Request("Fix it", codes=["F401"]), print)
    assert outcome.verdict == "unverified"
    assert not (project.folder / "ran").exists()
    with pytest.raises(ReefError, match="not trusted"):
        govern_in(unattended, Request("Fix it", worker=command_worker(["true"])), print)


def test_runs_go_side_by_side_and_one_can_be_cancelled(unattended):
    def run(is_cancelled):
        cancellation = Cancellation()

        def on_line(line):
            if is_cancelled and "in_progress" in line:
                cancellation.cancel()

        return govern_in(unattended, Request("Fix it", codes=["F401"]), on_line, cancellation)

    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(run, [False, True, False]))
    assert [each.verdict for each in outcomes] == ["accepted", "cancelled", "accepted"]
    assert [os.path.exists(each.folder / "seal.json") for each in outcomes] == [True, False, True]
