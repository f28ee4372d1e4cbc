import pytest

from reef_lsp.engine.workspace import Workspace
from reef_lsp.tools import registry
from tests.tools.calling import call, refusal


def search(project, query, **more):
    found = call(project, "live_text_search", query=query, **more)["matches"]
    return [f"{match['subjectId']}:{match['line']}:{match['column']}" for match in found]


@pytest.mark.parametrize(
    ("query", "more", "expected"),
    [
        ("run", {}, ["3:9", "4:5"]),
        ("RUN", {"caseSensitive": False}, ["3:9", "4:5"]),
        (r"^\s*def \w+", {}, ["3:1"]),
        ("run(cmd)", {}, ["3:9"]),
        ("run(", {}, ["3:9", "4:5"]),
        ("run(cmd)", {"fixedStrings": False}, []),
        ("r.n", {"fixedStrings": True}, []),
        ("^$", {}, ["2:1"]),
        (r":\n\s+run", {}, ["3:17"]),
        ("end", {}, ["1:7"]),
    ],
)
def test_how_a_query_is_read(project, query, more, expected):
    project.write("a.py", "# é😀中 end\n\n    def run(cmd):\n    run(run)\n".encode())
    assert search(project, query, **more) == [f"a.py:{place}" for place in expected]


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("*.py", ["a.py", "src/b.py"]),
        ("src", ["src/[id]/c.ts", "src/b.py"]),
        ("./a.py", ["a.py"]),
        ("src/**/*.{ts,tsx}", ["src/[id]/c.ts"]),
        ("src/[id]", ["src/[id]/c.ts"]),
        ("!*.py", ["src/[id]/c.ts"]),
    ],
)
def test_the_glob_chooses_files(project, glob, expected):
    for path in ("a.py", "src/b.py", "src/[id]/c.ts"):
        project.write(path, "word\n")
    assert search(project, "word", pathGlob=glob) == [f"{path}:1:1" for path in expected]


def test_what_is_not_searched_is_accounted_for(project):
    (project.folder / "private.txt").write_text("word\n")
    (project.root / "link.txt").symlink_to(project.folder / "private.txt")
    project.write(".gitignore", "ignored.txt\n")
    project.write("ignored.txt", "word\n")
    project.write("image.png", b"\x89PNG\0\0word")
    project.write("wide.txt", "a\r\nword\r\n".encode("utf-16"))
    with project.write("huge.txt", "word\n").open("r+b") as huge:
        huge.truncate(21 << 20)
    result = call(project, "live_text_search", query="word")
    assert [(match["subjectId"], match["line"]) for match in result["matches"]] == [("wide.txt", 2)]
    assert [each["subjectId"] for each in result["skipped"]] == ["huge.txt", "link.txt"]
    assert result["binaryFiles"] == 1


def test_the_output_is_bounded(project):
    project.write("a.txt", "x" * 9000 + "word" + "y" * 9000 + "\n" + "word\n" * 20_000)
    result = call(project, "live_text_search", query="word", limit=1)
    assert (result["total"], result["truncated"], result["nextCursor"]) == (10_000, True, "1")
    assert "word" in result["matches"][0]["text"]
    assert len(result["matches"][0]["text"]) <= 240


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": "(a|aa)+$"}, "timed out"),
        ({"query": "((a{999}){999}){999}"}, "too large"),
        ({"query": "(", "fixedStrings": False}, "no regular expression"),
        ({"query": ""}, "query"),
        ({"query": "a", "pathGlob": "../*"}, "outside the workspace"),
        ({"query": "a", "pathGlob": "{a,b}" * 40}, "alternatives"),
    ],
)
def test_bad_searches_name_their_fault(project, arguments, message):
    project.write("a.txt", "a" * 80 + "!\n")
    assert message in refusal(project, "live_text_search", **arguments)


def test_unsaved_text_stands_in_for_the_disk(project):
    project.write("a.py", "word\n")
    workspace = Workspace(project.root, state=project.home)
    workspace.set_buffer("a.py", "\nword\n")
    workspace.set_buffer("new.py", "word\n")
    found = registry.call(workspace, "live_text_search", {"query": "word"})["matches"]
    assert [(match["subjectId"], match["line"]) for match in found] == [("a.py", 2), ("new.py", 1)]
