"""A file that this clone lacks is not deleted: its acks stay, and stay its own."""

import os
import shlex
import shutil

import pytest

from tests.support.needs import posix_only
from tests.support.repositories import add_submodule, git_with_submodules, repository
from tests.support.samples import ingest, only, select

CODE = "def load(text):\n    text = text.strip()\n    value = eval(text)\n    return [value]\n"


@pytest.fixture(params=["ack", "baseline"])
def review(request, project):
    select(project)
    project.write("app/main.py", "x = 1\n")

    def record():
        project.check(expect=1)
        project.ack("--source=ruff") if request.param == "ack" else project.reef("baseline")
        project.check(expect=0)
        project.commit()

    return record


def entries_after_upkeep(project):
    project.check()
    for command in (["acks", "tidy"], ["baseline", "--prune"]):
        project.reef(*command, expect=0)
    return len(project.ack_files()) + len(project.baseline_lines())


def stays_at_home(project, name="lib.py"):
    assert entries_after_upkeep(project) == 1
    project.write(f"app/{name}", CODE)
    assert only(project.check(expect=1).findings)["subjectId"] == f"app/{name}"
    assert entries_after_upkeep(project) == 1
    assert project.git("status", "--porcelain", ".reef") == ""
    assert "resolved" not in {finding["status"] for finding in project.findings()}


@pytest.mark.parametrize("how", ["clone", "deinit", "removed folder", "nested"])
def test_a_submodule_that_is_not_checked_out(project, review, how):
    inner = repository(project, "inner", {"lib.py": CODE})
    if how == "nested":
        outer = repository(project, "outer", {"other.py": ""})
        add_submodule(outer, inner, "deep")
        inner = outer
    add_submodule(project, inner, "vendor")
    review()
    if how == "clone":
        project = project.clone()
    elif how == "removed folder":
        shutil.rmtree(project.root / "vendor")
    else:
        project.git("-C", "vendor" if how == "nested" else ".", "submodule", "deinit", "--all")
    stays_at_home(project)


@pytest.mark.parametrize(
    "options",
    [
        ["app", ".reef"],
        ["--sparse-index", "app", ".reef"],
        ["--no-cone", "/*", "!/far/lib.py"],
    ],
)
def test_a_sparse_checkout(project, review, options):
    project.write("far/lib.py", CODE)
    review()
    project.git("sparse-checkout", "set", *options)
    stays_at_home(project)


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude", "without git"])
def test_generated_code_that_is_missing_here(project, rules):
    project.write("app/main.py", "x = 1\n")
    project.write(".gitignore" if rules == "without git" else rules, "made/\n")
    project.write("made/lib.py", CODE)
    ingest(project, ("made/lib.py", "eval(text)"))
    project.ack("--source=probe")
    project.commit()
    shutil.rmtree(project.root / "made")
    if rules == "without git":
        shutil.rmtree(project.root / ".git")
    ingest(project)
    project.check(expect=0)
    assert only(project.findings())["status"] != "resolved"
    assert entries_after_upkeep(project) == 1
    project.write("app/lib.py", CODE)
    ingest(project, ("app/lib.py", "eval(text)"))
    project.check(expect=1)
    project.reef("forget", "probe", expect=0)
    ingest(project, ("app/lib.py", "eval(text)"))
    project.check(expect=1)


@pytest.mark.parametrize("by", ["settings", "configuration", "ignore rules"])
def test_a_file_that_is_left_out(project, review, by):
    project.write("far/lib.py", CODE)
    review()
    if by == "settings":
        project.settings('exclude = ["far/"]\n')
    elif by == "configuration":
        project.write("ruff.toml", 'exclude = ["far"]\n' + project.read("ruff.toml"))
    else:
        project.write(".gitignore", "far/\n")
        project.git("rm", "-r", "--cached", "far")
    project.commit()
    stays_at_home(project)
    if by == "ignore rules":
        stays_at_home(project.clone())


@pytest.mark.parametrize(
    ("how", "kept"),
    [("rm", 0), ("git rm", 0), ("committed", 0), ("shallow", 1), ("no git", 1)],
)
def test_a_deleted_file_counts_only_where_git_shows_it(project, review, how, kept):
    project.write("far/lib.py", CODE)
    review()
    project.git("rm", "far/lib.py") if how == "git rm" else shutil.rmtree(project.root / "far")
    if how == "committed":
        project.commit()
    elif how == "shallow":
        project = project.clone()
    elif how == "no git":
        shutil.rmtree(project.root / ".git")
    assert entries_after_upkeep(project) == kept


def test_a_file_that_was_never_committed_may_be_on_another_disk(project, review):
    project.write("draft.py", CODE)
    project.check()
    project.ack("draft.py:3")
    (project.root / "draft.py").unlink()
    project.commit()
    assert entries_after_upkeep(project) == 1


@pytest.mark.parametrize("how", ["its file", "itself"])
def test_a_deletion_in_or_of_a_submodule_counts(project, review, how):
    add_submodule(project, repository(project, "inner", {"lib.py": CODE}), "third/vendor")
    review()
    if how == "itself":
        project.git("rm", "third/vendor")
        project.commit()
    else:
        project.git("-C", "third/vendor", "rm", "lib.py")
    assert entries_after_upkeep(project) == 0


@pytest.mark.parametrize("is_moved", [False, True])
@pytest.mark.parametrize("where", ["sparse", "submodule"])
def test_code_may_have_moved_to_what_this_clone_lacks(project, review, where, is_moved):
    project.write("app/lib.py", CODE)
    inner = repository(project, "inner", {"other.py": ""})
    add_submodule(project, inner, "far") if where == "submodule" else project.write("far/b.py", "")
    review()
    project.git("rm", "app/lib.py")
    if is_moved and where == "submodule":
        inner.write("lib.py", CODE)
        inner.commit()
        git_with_submodules(project, "submodule", "update", "--remote")
    elif is_moved:
        project.write("far/lib.py", CODE)
    project.commit()
    if where == "submodule":
        project.git("submodule", "deinit", "--all")
    else:
        project.git("sparse-checkout", "set", "app", ".reef")
    assert entries_after_upkeep(project) == is_moved


def test_tidy_does_not_take_the_word_of_stored_results(project):
    project.write("a.py", CODE)
    switch = project.folder / "switch"
    switch.touch()
    project.script(
        "lint", f"import os\nos.path.exists({str(switch)!r}) and print('a.py:3:13: R1 Bad')"
    )
    project.settings(
        "detect = false\n[analyzers.lint]\ncommand = ['./lint']\nfiles = ['*.py']\n"
        "format = 'lines'\n"
        r"pattern = '(?P<path>.+):(?P<line>\d+):(?P<column>\d+): (?P<code>\w+) (?P<message>.*)'"
    )
    project.check(expect=1)
    project.ack("a.py:3")
    switch.unlink()
    project.check(expect=0)
    switch.touch()
    project.reef("acks", "tidy", expect=0)
    assert len(project.ack_files()) == 1


@pytest.mark.parametrize(
    "options", [["app"], ["--sparse-index", "app"], ["--no-cone", "/*", "!/.reef/*/"]]
)
def test_a_reef_folder_outside_the_sparse_checkout_is_an_error(project, review, options):
    project.settings("")
    project.write("app/lib.py", CODE)
    review()
    project.git("sparse-checkout", "set", *options)
    for command in (["check"], ["status"], ["acks", "tidy"], ["baseline"]):
        way_out = project.reef(*command, expect=2).err.split("`")[1]
    project.run(*shlex.split(way_out))
    project.check(expect=0)


def test_so_is_that_of_a_workspace_below_the_git_root(project):
    project.write("service/.reef/config.toml", "")
    project.write("service/app/a.py", "")
    project.write("other/b.py", "")
    project.commit()
    project.git("sparse-checkout", "set", "service/app")
    assert "add service/.reef" in project.check(cwd="service/app", expect=2).err
    project.git("sparse-checkout", "set", "other")
    project.check(expect=0)


def test_so_are_rule_packs_in_a_submodule_that_is_not_checked_out(project):
    project.write("a.py", "")
    add_submodule(project, repository(project, "rules", {"README.md": ""}), ".reef/rules")
    assert "submodule update --init .reef/rules" in project.clone().check(expect=2).err


@pytest.mark.parametrize("is_added", [False, True])
def test_other_checkouts_are_left_out(project, review, is_added):
    project.write("app/lib.py", CODE)
    review()
    project.git("worktree", "add", "trees/two")
    project.git("clone", ".", "clone")
    if is_added:
        project.commit()
    project.check(expect=0)
    project.check("--since=HEAD", expect=0)


@posix_only("user ids")
@pytest.mark.parametrize("fault", ["owner", "index", "configuration", "link"])
def test_a_refusal_of_git_is_passed_on(project, fault):
    project.write("a.py", "")
    project.commit()
    if fault == "owner":
        if os.getuid():
            pytest.skip("only root can give a folder away")
        os.chown(project.root, 54321, -1)
    elif fault == "link":
        shutil.rmtree(project.root / ".git")
        project.write(".git", "gitdir: ../gone\n")
    else:
        project.write(".git/index" if fault == "index" else ".git/config", "[broken")
    said = {"owner": "safe.directory", "index": "index", "link": "gone"}.get(fault, "bad config")
    for command in (["check"], ["check", "--since=main"], ["status"], ["acks", "tidy"], ["index"]):
        assert said in project.reef(*command, expect=2).err
