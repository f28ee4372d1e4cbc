import pytest

from tests.tools.calling import call, refusal

INSTRUCTIONS = """
    EVERYWHERE

    ## Database
    Applies to: `db/**`, *.sql

    DATABASE
    ```sh
    # no heading
    Applies to: nothing
    ```

    ### Naming
    NAMING

    ## Reviews
    REVIEWS

    applies to: web/
    WEB
"""
WORDS = ("EVERYWHERE", "DATABASE", "NAMING", "REVIEWS", "WEB")


def instructions(project, *files):
    return call(project, "reef_instructions", files=files)["instructions"]


def test_agents_files_come_nearest_first(project):
    for folder in ("", "a/", "a/b/", "other/"):
        project.write(f"{folder}AGENTS.md", f"In /{folder}\r\n".encode("utf-8-sig"))
    found = instructions(project, "a/b/new.py", "a")
    assert [(each["subjectId"], each["text"], each["files"]) for each in found] == [
        ("a/b/AGENTS.md", "In /a/b/", ["a/b/new.py"]),
        ("a/AGENTS.md", "In /a/", ["a/b/new.py", "a"]),
        ("AGENTS.md", "In /", ["a/b/new.py", "a"]),
    ]


@pytest.mark.parametrize(
    ("files", "scoped"),
    [
        ([], []),
        (["app.py"], []),
        (["db/x.py"], ["DATABASE", "NAMING"]),
        (["lib"], ["DATABASE", "NAMING"]),
        (["web/page.tsx"], ["WEB"]),
    ],
)
def test_entries_apply_within_their_scope(project, files, scoped):
    project.write(".reef/instructions.md", INSTRUCTIONS)
    project.write("lib/query.sql", "")
    text = "".join(each["text"] for each in instructions(project, *files))
    assert {word for word in WORDS if word in text} == {"EVERYWHERE", "REVIEWS", *scoped}


def test_nothing_outside_the_workspace_is_read(project):
    (project.folder / "AGENTS.md").write_text("private")
    assert instructions(project, "a.py") == []
    (project.root / "AGENTS.md").symlink_to(project.folder / "AGENTS.md")
    (entry,) = instructions(project, "a.py")
    assert (entry["text"], "not read" in entry["problem"]) == ("", True)
    assert "outside the workspace" in refusal(project, "reef_instructions", files=["../a.py"])
