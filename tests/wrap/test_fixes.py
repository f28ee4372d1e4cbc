"""A server's fixes work, and those in bulk leave acked code alone."""

import pytest

from tests.lsp.peer import span
from tests.support.project import RUFF
from tests.wrap.editor import PULLING, edited, edits_in, flag

CODE = "import json\nimport os\nimport re\n\nprint(f'a')\n"
SPARED = "import os\n\nprint('a')\n"
RESOLVING = {"codeAction": {"dataSupport": True, "resolveSupport": {"properties": ["edit"]}}}


@pytest.fixture
def ruff(project, wrap):
    def start(code, rules, *acked, more=None):
        project.write("ruff.toml", f'target-version = "py311"\n[lint]\nselect = {rules.split()}\n')
        project.write("a.py", code)
        project.check()
        project.ack(*acked)
        editor = wrap(RUFF, "server").start(more)
        editor.open("a.py")
        return editor

    return start


def fixed(editor, code, kind="source.fixAll"):
    [action] = editor.actions("a.py", 0, only=[kind])
    if "edit" not in action:
        action = editor.request("codeAction/resolve", action)
    return edited(code, edits_in(action["edit"]))


@pytest.mark.parametrize("more", [None, PULLING, {"textDocument": RESOLVING}])
def test_fix_all_fixes_the_rest(ruff, more):
    assert fixed(ruff(CODE, "F", "a.py:2", more=more), CODE) == SPARED


def test_fix_all_by_command(ruff):
    editor = ruff(CODE, "F", "a.py:2")
    editor.command("ruff.applyAutofix", {"uri": editor.uri("a.py"), "version": 1})
    [request] = editor.until(lambda: editor.sent("workspace/applyEdit"))
    assert edited(CODE, edits_in(request["edit"])) == SPARED


def test_fix_all_right_after_typing_uses_no_old_fix(ruff):
    editor = ruff(CODE, "F", "a.py:2", more=PULLING)
    editor.pull("a.py")
    editor.type("a.py", f"# New\n{CODE}")
    assert fixed(editor, f"# New\n{CODE}") == f"# New\n{SPARED}"


@pytest.mark.parametrize(
    ("code", "rules", "acked", "expected"),
    [
        # One fix for two names.
        ("import os, sys\nid(f'')\n", "F", "a.py:1:8", "import os, sys\nid('')\n"),
        # A second pass would drop the import that the acked line needs.
        (
            "from typing import List\na: List[int]\nb: List[str]\n",
            "F UP006",
            "a.py:2",
            "from typing import List\na: List[int]\nb: list[str]\n",
        ),
        # The ack's scope is the function.
        (
            "def f(a):\n    f''\n    eval(a)\nf''\n",
            "F S307",
            "a.py:3",
            "def f(a):\n    f''\n    eval(a)\n''\n",
        ),
        # The finding is about nothing but layout.
        ("a = 1 \nb = 2 \n", "W291", "a.py:1", "a = 1 \nb = 2\n"),
        # Nothing acked is touched, so the server's later passes stand.
        (
            "from typing import List\na: List[int]\neval(1)\n",
            "F UP006 S307",
            "a.py:3",
            "a: list[int]\neval(1)\n",
        ),
    ],
)
def test_what_fix_all_leaves(project, ruff, code, rules, acked, expected):
    assert fixed(ruff(code, rules, acked), code) == expected


def test_imports_whose_order_is_acked_stay_as_they_are(ruff):
    code = "import sys\nimport os\n"
    assert fixed(ruff(code, "I", "a.py:1"), code, "source.organizeImports") == code


def test_a_quick_fix_works_on_a_lapsed_finding(ruff):
    editor = ruff("print(f'a')\n", "F", "a.py:1")
    editor.type("a.py", "print(f'b')\n")
    # Until the server has seen the edit, its earlier diagnostic is shown, with the earlier fix.
    editor.until(lambda: "'b'" in str([each["data"] for each in editor.shows("a.py", "F541")]))
    context = {"diagnostics": editor.shows("a.py", "F541")}
    params = {"textDocument": {"uri": editor.uri("a.py")}, "range": span(0, 6), "context": context}
    fix = editor.request("textDocument/codeAction", params)[0]
    assert edited("print(f'b')\n", edits_in(fix["edit"])) == "print('b')\n"


@pytest.mark.parametrize(
    ("new", "expected"),
    [("uno()\ndos()\nend()\n", "one()\ndos()\nend()\n"), ("uno()\ndos()\nfin()\n", None)],
)
def test_without_quick_fixes_only_changes_to_flagged_lines_are_told_apart(
    project, puppet, new, expected
):
    code = "one()\ntwo()\nend()\n"
    project.write("a.py", code)
    editor = puppet()
    editor.push("a.py", flag(code, "one"), flag(code, "two"))
    editor.ack("a.py", 0)
    edit = {"changes": {editor.uri("a.py"): [{"range": span(0, 0, 3, 0), "newText": new}]}}
    action = {"title": "Mend", "kind": "source.fixAll", "edit": edit}
    editor.have_answered("textDocument/codeAction", [action])
    assert fixed(editor, code) == (expected or code)


def test_a_quick_fix_that_would_delete_an_acked_name_is_not_offered(ruff):
    editor = ruff("from json import dump, load\n", "F", "a.py:1:18")
    context = {"diagnostics": editor.shows("a.py", "F401"), "only": ["quickfix"]}
    params = {"textDocument": {"uri": editor.uri("a.py")}, "range": span(0, 24), "context": context}
    actions = editor.request("textDocument/codeAction", params)
    titles = [action["title"] for action in actions]
    assert titles and not [title for title in titles if "): Remove" in title]
