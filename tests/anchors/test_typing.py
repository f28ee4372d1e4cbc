"""A tree that is reused from the last keystroke gives the anchors that a new one gives."""

import random

import pytest

from reef_lsp.anchors.document import open_document
from reef_lsp.files.text import Text

FUNCTIONS = """\
command = "ls"
def configure(value):
    global command
    other = value
    command = other
def almost(value):
    globa, command = value
    command = value
class Job:
    shell = True
    def prepare(self, a):
        self.shell = a
        def inner(): return a
        return inner
    @guard(command)
    def start(self):
        run(command, shell=self.shell)  # fixed
def last(): return Job().start(command)
"""
SAMPLES = {
    "functions.py": FUNCTIONS,
    "a.py": 'class A:\n  def f(s, é):\n    if é:\n      return g(f"{é}", 1)\n    x = [1, 2]  # b\n',
    "a.ts": "class A {\n  f(a: T) {\n    let b = a / 2\n    return `é ${b}` + g(/x/)\n  }\n}\n",
    "a.rb": 'class A\n  def f(a)\n    b = a / 2\n    puts "é #{b}" if b\n  end\nend\n',
    "a.sh": 'f() {\n  local a="$1"\n  cat <<E\né $a\nE\n  echo $a | wc\n}\n',
}


def anchors(document):
    text = document.text
    return [document.site(text.line_span(n + 1)) for n in range(len(text.lines))]


@pytest.mark.parametrize("path", SAMPLES)
def test_typing_gives_the_anchors_of_a_fresh_parse(path):
    chance, content = random.Random(path), SAMPLES[path]
    for _ in range(250):
        at = chance.randrange(len(content))
        typed = chance.choice(["", "x", "x", "1", " ", "é", "#", '"', "(", ".y", ":", "\n"])
        edited = content[:at] + typed + content[at + (not typed) :]
        fresh = open_document(path, Text(edited))
        assert anchors(open_document(path, Text(edited), being_typed=True)) == anchors(fresh), (
            edited
        )
        content = content if fresh.has_errors else edited


def test_a_function_that_comes_to_write_a_global_changes_the_anchors_of_its_readers():
    before = FUNCTIONS.replace("globa, command = value", "globa; command")
    after = before.replace("globa;", "global")
    typed = [anchors(open_document("a.py", Text(t), being_typed=True)) for t in (before, after)]
    assert typed[1] == anchors(open_document("a.py", Text(after)))
    assert typed[1][16].anchor.context != typed[0][16].anchor.context


def test_typing_in_one_function_reuses_the_anchors_in_another():
    after = FUNCTIONS.replace("self.shell = a", "self.shell = ab")
    typed = [anchors(open_document("a.py", Text(t), being_typed=True)) for t in (FUNCTIONS, after)]
    assert typed[1][16] is typed[0][16]
    assert typed[1][11] != typed[0][11]


@pytest.mark.parametrize(
    ("old", "new"),
    [("command =", "# A comment\n\ncommand ="), ("other = value", "other = value\n    other += 1")],
)
def test_new_lines_above_a_function_leave_its_anchors(old, new):
    after = FUNCTIONS.replace(old, new, 1)
    typed = [anchors(open_document("a.py", Text(t), being_typed=True)) for t in (FUNCTIONS, after)]
    assert typed[1] == anchors(open_document("a.py", Text(after)))
    is_reused = typed[1][-2].anchor is typed[0][-2].anchor
    assert is_reused == ("other" not in old)  # that function writes a global


@pytest.mark.parametrize(
    ("line", "is_reused"),
    [("unrelated = 1", True), ("command = 1", False), ("from m import *", False)],
)
def test_a_new_statement_leaves_the_anchors_that_cannot_depend_on_it(line, is_reused):
    after = f"{line}\n{FUNCTIONS}"
    typed = [anchors(open_document("a.py", Text(t), being_typed=True)) for t in (FUNCTIONS, after)]
    assert typed[1] == anchors(open_document("a.py", Text(after)))
    assert (typed[1][-2].anchor is typed[0][-2].anchor) == is_reused
