"""The policy `forbid-new-comments`."""

import pytest

from tests.support.project import Project

POLICY = "detect = false\n[analyzers.ruff]\n[policy]\nforbid-new-comments = true\n"
CODE = "import os  # noqa: F401\n\n\ndef f(a):\n    eval(a)  # noqa\n    print(a)\n"


@pytest.fixture
def base(ruff):
    ruff.settings(POLICY)
    ruff.write("a.py", CODE)
    ruff.commit()
    return ruff


def new(project, *options):
    answer = project.check(*options)
    found = [f"{row['path']}:{row['line']}" for row in answer.json.get("newComments", ())]
    assert answer.code == bool(found or answer.findings)
    return found


@pytest.mark.parametrize(
    ("old", "edited", "expected"),
    [
        ("import os", "\n\nimport os", []),
        ("eval(a)  # noqa", "eval(a + a)  # noqa: S307", []),
        ("def f", "def g", []),
        ("print(a)", "print('# noqa')", []),
        ("F401", "F401, E501", ["a.py:1"]),
        ("noqa: F401", "noqa", ["a.py:1"]),
        ("print(a)", "print(a)  # type: ignore", ["a.py:6"]),
        ("print(a)", "eval(a)  # noqa", ["a.py:6"]),
        ("  # noqa\n    print(a)", "\n    print(a)  # noqa", ["a.py:6"]),
        ("import os  # noqa: F401", "# ruff: noqa: F401\nimport os", ["a.py:1"]),
    ],
)
def test_only_a_comment_that_hides_more_is_new(base, old, edited, expected):
    base.edit("a.py", old, edited)
    assert new(base) == expected


def test_a_moved_file_brings_its_comments_and_a_copy_does_not(base):
    base.write("b.py", CODE)
    assert new(base) == ["b.py:1", "b.py:5"]
    assert new(base, "a.py") == []
    (base.root / "a.py").unlink()
    assert new(base) == []


def test_since_names_them_and_takes_the_policy_from_the_ref(base):
    base.git("switch", "--create", "topic")
    base.write("b.py", "import re  # noqa: F401\n")
    base.commit()
    assert new(base) == []
    base.edit(".reef/config.toml", "= true", "= false")
    assert new(base, "--since=main") == ["b.py:1"]
    assert "b.py:1: noqa: F401" in base.reef("check", "--since=main", expect=1).out
    annotation = base.reef("check", "--since=main", "--format=github", expect=1).out
    assert annotation.startswith("::error file=b.py,line=1,")
    assert "forbids" in base.reef("check", "--since=main", "--format=sarif", expect=1).out


def test_without_git_there_is_no_answer(tmp_path):
    project = Project(tmp_path, git=False)
    project.settings(POLICY)
    project.write("a.py", "import os  # noqa\n")
    assert "only git can say" in project.check(expect=2).err
