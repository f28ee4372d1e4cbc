import venv

import pytest

from reef_lsp.engine import CheckRequest, Workspace
from tests.support.needs import need
from tests.support.repositories import add_submodule, git_with_submodules, repository
from tests.support.samples import ingest, only, select, with_jobs


@pytest.fixture
def branch(project):
    """On a branch, with S602 acked and S101 open on main."""
    with_jobs(project)
    project.ack("app/jobs.py:6")
    project.commit()
    project.git("switch", "--create", "feature")
    return project


def since(project, expect):
    return project.check("--since=main", expect=expect).findings


def test_old_findings_pass_even_when_moved_and_new_ones_fail(branch):
    branch.git("mv", "app/jobs.py", "work.py")
    branch.commit()
    assert since(branch, 0) == []
    assert "1 more" in branch.reef("check", "--since=main").out
    branch.write("copy.py", "def other(text):\n    assert text, 'empty'\n")
    assert only(since(branch, 1))["subjectId"] == "copy.py"
    assert branch.git("worktree", "list").count("\n") == 1


def test_a_changed_statement_is_new(branch):
    branch.edit("app/jobs.py", '"empty"', '"blank"')
    assert only(since(branch, 1))["code"] == "S101"


def test_what_was_suppressed_at_the_base_and_is_open_now_fails(branch):
    branch.edit("app/jobs.py", '"ls"', "input()")
    assert only(since(branch, 1))["lapsedAck"]
    branch.git("checkout", "app")
    branch.ack_files()[0].unlink()
    assert only(since(branch, 1))["code"] == "S602"


def test_the_merge_base_counts_and_not_the_tip(branch):
    branch.git("switch", "main")
    branch.write("new.py", "import os\n")
    branch.commit()
    branch.git("switch", "feature")
    branch.write("new.py", "import os\n")
    assert only(since(branch, 1))["subjectId"] == "new.py"


def test_the_base_is_analyzed_with_todays_configuration(branch):
    select(branch, "S101,S602,PLW1510")
    assert since(branch, 0) == []


def test_a_new_finding_in_a_configuration_file_is_new(branch):
    select(branch, "S101,RUF200")
    branch.write("pyproject.toml", "[project]\nname = 1\n")
    assert only(since(branch, 1))["code"] == "RUF200"


def test_imported_findings_count_as_new(branch):
    ingest(branch, ("app/jobs.py", "limit"))
    assert only(since(branch, 1))["sourceTool"] == "probe"


def test_a_missing_base_gives_no_answer(branch):
    assert "nowhere" in branch.check("--since=nowhere", expect=2).err
    branch.commit()
    clone = branch.clone("--no-single-branch")
    assert "unshallow" in clone.check("--since=origin/main", expect=2).err


def test_a_workspace_below_the_git_root(project):
    project.write("service/.reef/config.toml", "")
    project.write("service/a.py", "import os\n")
    project.commit()
    project.write("service/b.py", "import sys\n")
    assert only(project.check("--since=main", cwd="service").findings)["subjectId"] == "b.py"


def new_in(project, expect, ref="main", **options):
    findings = project.check(f"--since={ref}", expect=expect, **options).findings
    return sorted(f"{f['subjectId']}:{f['line']}" for f in findings)


def typed(project):
    need("mypy")
    project.write("mypy.ini", "[mypy]\n")
    project.settings("detect = false\n[analyzers.mypy]\n")


def bumped(project, library, path, content):
    library.write(path, content)
    library.commit()
    project.git("switch", "--create", "feature")
    git_with_submodules(project, "submodule", "update", "--remote")
    project.commit()


def test_the_base_has_its_own_version_of_each_submodule(project):
    library = repository(project, "library", {"old.py": "import os\n"})
    add_submodule(library, repository(project, "inner", {"deep.py": "import re\n"}), "inner")
    add_submodule(project, library, "vendor")
    assert new_in(project, 0) == []
    bumped(project, library, "new.py", "import sys\n")
    assert new_in(project, 1) == ["vendor/new.py:1"]


def test_a_call_that_a_newer_submodule_breaks_is_new(project):
    typed(project)
    library = repository(project, "library", {"__init__.py": "def f(x: int) -> None: ...\n"})
    project.write("a.py", "from vendor import f\n\nf(1)\nf(None)\n")
    add_submodule(project, library, "vendor")
    bumped(project, library, "__init__.py", "def f(x: int, y: int = 0) -> str:\n    return ''\n")
    clone = project.clone("--no-single-branch", "--depth=9")
    git_with_submodules(clone, "submodule", "update", "--init", "--depth=1")
    library.root.rename(library.folder / "away")
    assert "submodule vendor" in clone.check("--since=origin/main", expect=2).err
    (library.folder / "away").rename(library.root)
    assert new_in(clone, 0, "origin/main") == []
    project.write("vendor/__init__.py", "def f(x: None) -> None: ...\n")
    assert new_in(project, 1) == ["a.py:3"]


def test_an_analyzer_of_single_files_does_without_a_submodule_that_is_gone(project):
    project.write("a.py", "import os\n")
    add_submodule(project, repository(project, "library", {"old.py": ""}), "vendor")
    project.git("rm", "vendor")
    assert new_in(project, 0) == []


def test_generated_code_is_lent_and_excuses_nothing_that_its_source_broke(project):
    typed(project)
    project.write(".gitignore", "made/\n")
    project.write("api.proto", "int32 size = 1;\n")
    project.write("made/api.py", "size: int = 1\nname: str = ''\n")
    project.write("a.py", "from made import api\n\nx: int = api.size\nlen(api.missing)\n")
    project.commit()
    project.write("b.py", "")
    assert new_in(project, 0) == []
    project.write("api.proto", "string size = 1;\n")
    project.write("made/api.py", "size: str = ''\n")
    assert "a.py:3" in new_in(project, 1)


def test_a_linked_package_of_the_workspace_is_the_bases_own(project):
    need("tsc")
    options = '{"strict": true, "noEmit": true, "module": "nodenext"}'
    project.write("tsconfig.json", f'{{"compilerOptions": {options}, "include": ["app"]}}')
    project.settings("detect = false\n[analyzers.tsc]\n")
    project.write(".gitignore", "node_modules\n")
    project.write("lib/index.ts", "export function f(x: number): void {}\n")
    project.write("app/a.ts", 'import {f} from "@own/lib";\nf(1);\nf(null);\n')
    (project.root / "node_modules/@own").mkdir(parents=True)
    (project.root / "node_modules/@own/lib").symlink_to("../../lib")
    project.commit()
    assert new_in(project, 0) == []
    project.write("lib/index.ts", "export function f(x: null): void {}\n")
    assert new_in(project, 1) == ["app/a.ts:2"]


@pytest.mark.parametrize("way", ["editable", "variable"])
def test_a_search_path_leads_to_the_code_of_the_base(project, way):
    need("mypy")
    venv.create(project.root / ".venv")
    source = str(project.root / "lib/src")
    if way == "editable":
        [packages] = project.root.glob(".venv/lib/*/site-packages")
        (packages / "lib.pth").write_text(source)
        for name in ("sitecustomize", "argparse"):
            project.write(f"lib/src/{name}.py", "import os\nif '/tree/' in __file__: os._exit(9)\n")
    else:
        project.env["MYPYPATH"] = source
    project.settings("[analyzers.ruff]\nenabled = false\n")
    project.write("app/mypy.ini", "[mypy]\n")
    project.write("app/a.py", "from lib import f\nf(1)\nold: int = ''\n")
    project.write("lib/src/lib/py.typed", "")
    project.write("lib/src/lib/__init__.py", "def f(x: int) -> None: ...\n")
    project.write(".gitignore", ".venv\n")
    project.commit()
    project.write("lib/src/lib/__init__.py", "def f(x: str) -> None: ...\n")
    assert new_in(project, 1) == ["app/a.py:2"]


def test_the_base_of_an_untrusted_project_runs_none_of_its_programs(project, monkeypatch):
    monkeypatch.setenv("REEF_HOME", str(project.home))
    project.write("a.py", "import os\n")
    project.commit()
    project.script(".venv/bin/ruff", f"open({str(project.folder / 'ran')!r}, 'w')")
    project.write(".gitignore", ".venv\n")
    workspace = Workspace(project.root)
    result = workspace.check(CheckRequest(since="HEAD"))
    workspace.close()
    assert (result.already_open, (project.folder / "ran").exists()) == (1, False)


def test_the_base_has_the_configuration_above_a_workspace(project):
    project.write("shared.toml", 'lint.select = ["T20"]\n')
    project.write("service/ruff.toml", 'extend = "../shared.toml"\n')
    project.write("service/.reef/config.toml", "")
    project.write("service/a.py", "print(1)\n")
    project.commit()
    assert new_in(project, 0, cwd="service") == []


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_what_it_needs(branch, kind):
    branch.git("switch", "main")
    branch.settings("[policy]\nforbid-new-comments = true\n")
    branch.commit()
    branch.git("switch", "--force-create", "feature")
    branch.settings("")
    branch.write("app/jobs.py", branch.read("app/jobs.py") + "\n\nassert rotate\n")
    branch.git("config", "uploadpack.allowFilter", "true")
    options = "--no-single-branch", "--depth=9", f"--filter={kind}"
    clone, offline = branch.clone(*options), branch.clone(*options, name="offline")
    assert new_in(clone, 1, "origin/main") == ["app/jobs.py:17"]
    offline.git("remote", "set-url", "origin", str(branch.folder / "nowhere"))
    assert "partial clone" in offline.check("--since=origin/main", expect=2).err
