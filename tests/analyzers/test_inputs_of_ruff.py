"""What ruff reads from the disk, beside its configuration, shows in the next check."""

import pytest

from tests.analyzers.tools import only, state
from tests.support.samples import select

IMPORTS = "import generated\nimport requests\n\nprint(generated, requests)\n"


def codes(project, *arguments):
    return [f["code"] for f in project.reef(*arguments, "check", "--format=json").findings]


@pytest.mark.parametrize(
    "rules",
    [
        ".gitignore",
        ".ignore",
        ".git/info/exclude",
        "../config/git/ignore",
        "service/out/.gitignore",
    ],
)
def test_a_tracked_file_is_checked_for_as_long_as_no_rule_ignores_it(project, rules):
    project.write("service/.reef/config.toml", "")
    project.write("service/fine.py", "")
    project.write("service/out/made.py", "import os\n")
    project.commit()
    found = []
    for rule in ("made.py\n.gitignore\n", "", "made.py\n"):
        project.write(rules, rule)
        found.append(codes(project, "-C", "service"))
    assert found == [[], ["F401"], []]


def test_the_rules_of_the_repository_count_in_a_linked_worktree(project):
    project.write("fine.py", "")
    project.write("made.py", "import os\n")
    project.commit()
    project.git("worktree", "add", "../linked")
    project.write(".git/info/exclude", "made.py\n")
    assert codes(project, "-C", "../linked") == []
    project.write(".git/info/exclude", "")
    assert codes(project, "-C", "../linked") == ["F401"]


@pytest.mark.parametrize(
    "module", ["generated.py", "generated/.keep", "src/generated.pyi", "libs/one/generated.py"]
)
@pytest.mark.parametrize("ignored", ["generated*", ""], ids=["ignored", "listed"])
def test_a_new_module_changes_how_imports_are_sorted(project, module, ignored):
    project.write("ruff.toml", 'src = [".", "src", "libs/*"]\nlint.select = ["I001"]\n')
    project.write(".gitignore", ignored)
    project.write("a.py", IMPORTS)
    project.write("elsewhere/generated.py", "")  # under no source root
    assert codes(project) == []
    project.write(module, "")
    assert state(project, "ruff") == "stale"
    assert codes(project) == ["I001"]


def test_an_ignored_file_makes_a_package_too(project):
    select(project, "INP001")
    project.write(".gitignore", "__init__.py\n")
    project.write("package/a.py", "x = 1\n")
    marker = project.write("package/__init__.py", "")
    assert codes(project) == []
    marker.unlink()
    assert codes(project) == ["INP001"]


def test_a_source_root_can_come_from_the_arguments_and_the_environment(project):
    only(project, "ruff", args=["--select=I001", "--config", 'src = ["$LIBRARY"]'])
    project.write("a.py", IMPORTS)
    project.write("one/other.py", "")
    project.write("two/generated.py", "")
    project.env["LIBRARY"] = "one"
    assert codes(project) == []
    project.env["LIBRARY"] = "two"
    assert codes(project) == ["I001"]
