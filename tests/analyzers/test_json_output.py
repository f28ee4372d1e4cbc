"""`format = "json"`, in a table of the project's own."""

import json

import pytest

SETTINGS = """
    detect = false

    [analyzers.house]
    command = ["cat", "report"]
    files = ["*.py"]
    format = "json"
    first-column = 0

    [analyzers.house.json]
    lines = '^\\d+ (.+)'
    first-line = 0
    files-read = "[].file"
    groups = "@"
    results = "problems"
    path = "group.file"
    line = "at[0]"
    column = "at[1]"
    code = "rule"
    edits = "fix && [{start: fix[0], end: fix[1], text: 'b'}]"
"""


@pytest.fixture
def report(project):
    project.settings(SETTINGS)
    project.write("a.py", "#\n'😀', a\n")

    def write(**keys):
        project.write("report", f"starting\n1 {json.dumps({'file': 'a.py'} | keys)}\n")

    return write


def test_results_are_found_among_other_lines(project, report):
    report(problems=[{"rule": "H1", "at": [1, 5]}])

    [finding] = project.check(expect=1).findings

    assert [finding[key] for key in ("subjectId", "code", "line", "column")] == ["a.py", "H1", 2, 6]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"issues": []}, "`problems` gives no list"),
        ({"problems": ["text"]}, "not as expected"),
        ({"problems": [{"at": ["first"]}]}, "not as expected"),
        ({"problems": [{"at": [1e400]}]}, "JSON"),
        ({"problems": [{"fix": ["a", "b"]}]}, "an edit needs"),
        ({"problems": [], "file": "b.py"}, "did not say that it read"),
    ],
)
def test_output_of_another_shape_is_not_clean(project, report, keys, cause):
    report(**keys)

    assert cause in project.check(expect=2).sources["house"]["detail"]


def test_a_mistake_in_an_expression_is_named(project):
    project.settings(SETTINGS.replace("at[0]", "at["))

    assert "`analyzers.house.json.line` is not JMESPath" in project.reef("check", expect=2).err
