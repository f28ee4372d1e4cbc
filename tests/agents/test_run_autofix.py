"""The default worker applies the analyzers' own safe fixes, to the targets alone."""

import json

import pytest

from tests.agents.governed import govern, with_a_shell_call
from tests.support.needs import need


def fix(project, *options, code=None):
    return govern(project, "--apply", *options, code=code, expect=0)


def test_only_the_target_is_fixed_and_every_other_byte_stays(project):
    text = "\ufeffimport os\r\nimport sys\r\n\r\nprint('\U0001f600', f'é', f'b')\r\n"
    project.write("ruff.toml", 'lint.select = ["F"]')
    project.write("a.py", text.encode())
    fix(project, "--finding", "a.py:2")
    fix(project, code="F541")
    assert project.read("a.py") == text.replace("import sys\r\n", "").replace("f'", "'")


def test_fixes_that_empty_a_block_together_go_one_by_one(project):
    project.write("a.py", "def f():\n    import os\n    import sys\n")
    fix(project, code="F401")
    assert project.read("a.py") == "def f():\n    pass\n"


def test_what_a_fix_leaves_unused_goes_too(project):
    project.write("ruff.toml", 'target-version = "py311"\nlint.select = ["F", "UP006"]')
    project.write("a.py", "import os\nfrom typing import List\n\nx: List[List[int]] = []\n")
    fix(project, code="UP006")
    assert project.read("a.py") == "import os\n\nx: list[list[int]] = []\n"


def test_an_unsafe_fix_is_not_applied(project):
    with_a_shell_call(project).write("a.py", "def f():\n    x = print()\n")
    run = govern(project, "--code", "F841", expect=1)
    assert "2 findings had no safe fix" in run.result.out
    assert run.failed == {"patch": "the patch is empty"}


def test_a_notebook(project):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [cell | {"source": ["import os\n", "print(f'x')"]}]
    book = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    project.write("ruff.toml", 'lint.select = ["F"]')
    project.write("a.ipynb", json.dumps(book, indent=1))
    fix(project, code="F401")
    assert json.loads(project.read("a.ipynb"))["cells"][0]["source"] == ["print(f'x')"]


@pytest.mark.parametrize(
    ("program", "name", "settings"),
    [
        (
            "eslint",
            "eslint.config.mjs",
            'export default [{rules: {"prefer-const": 2, "no-var": 2}}];',
        ),
        ("biome", "biome.json", "{}"),
        ("oxlint", ".oxlintrc.json", '{"rules": {"prefer-const": "error", "no-var": "error"}}'),
    ],
)
def test_javascript(project, program, name, settings):
    need(program)
    project.write(name, settings)
    text = "let a = 1;\nlet b = 2;\nvar c = 3;\nexport default a + b + c;\n"
    project.write("a.js", text)
    fix(project, "--finding", "a.js:2")
    assert project.read("a.js") == text.replace("let b", "const b")
