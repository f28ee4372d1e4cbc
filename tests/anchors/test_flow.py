import subprocess
import sys

import pytest

from reef_lsp.anchors.flow import Flows, changes
from reef_lsp.model.report import Span
from tests.anchors.cases import ORIGINALS as ANCHORED
from tests.anchors.flow_cases import ORIGINALS, files_of, flow_of, tree_of


def each_line(path, content):
    for number, line in enumerate(content.split("\n"), 1):
        if line.strip():
            column = len(line) - len(line.lstrip()) + 1
            yield path, Span(number, column, number, column + 1)


def test_it_lists_what_it_watches_and_what_it_cannot_follow():
    flow = flow_of(
        "a.py\nimport shlex\nfrom b import CMD\n@admin\ndef go(self, word, name):\n"
        "    if not word:\n        return\n    title = 1\n"
        "    «run»(CMD, shlex.quote(word), getattr(self, name))\n+++ b.py\nCMD = 'ls'\n"
    )
    assert [(place.label, place.path, place.lines[0]) for place in flow.watched] == [
        ("`shlex`", "a.py", 1),
        ("the decorator", "a.py", 3),
        ("the parameter `word`", "a.py", 4),
        ("the parameter `name`", "a.py", 4),
        ("the guard", "a.py", 5),
        ("the guard", "a.py", 6),
        ("the flagged statement", "a.py", 8),
        ("`CMD`", "b.py", 1),
    ]
    assert flow.unfollowed == (
        "the library call `shlex.quote`",
        "an attribute whose name is worked out at run time",
        "what other files pass to `go`",
    )
    assert changes([(place.label, place.digest) for place in flow.watched], flow) == []


def test_other_languages_say_that_they_stay_in_their_file():
    flow = flow_of("a.go\npackage a\nfunc f() { «run»(build()) }\n")
    assert "`build`, which is not defined in this file" in flow.unfollowed


@pytest.mark.parametrize(
    "text",
    [
        "a.py\nT = {'hunter2': 1}\nT['hunter2'] = 2\n«run»(T['hunter2'], getattr(T, 'hunter2'))\n",
        "a.js\nconst t = {'hunter2': function (c) { «run»(c, t['hunter2']) }}\nt['hunter2'](1)\n",
        "a.js\nconst t = {'hunter2'(c) { «run»(c) }}\nt['hunter2'](1)\n",
        "a.js\napp.get('hunter2', (c) => { «run»(c, require('hunter2').x()) })\n",
    ],
)
def test_no_literal_is_in_a_label(text):
    flow = flow_of(text)
    assert "hunter2" not in repr([[place.label for place in flow.watched], flow.unfollowed])


def test_consulted_has_the_files_that_were_read_and_those_that_were_sought():
    flows = Flows(tree_of({"a.py": "from b import X\nrun(X)\n", "b.py": "X = 1\n", "c.py": ""}))
    flows.of("a.py", Span(2, 1, 2, 4))
    assert {"a.py", "b.py", "b/__init__.py"} <= flows.consulted
    assert "c.py" not in flows.consulted


def test_a_file_that_is_not_there_has_a_flow():
    flows = Flows(tree_of({"a.py": ""}))
    assert flows.of("b.py", Span(2, 1, 2, 2)).digest != flows.of("a.py", Span(2, 1, 2, 2)).digest


@pytest.mark.parametrize("name", ORIGINALS)
def test_the_order_of_the_questions_makes_no_difference(name):
    files = {file.path: file.content for file in files_of(ORIGINALS[name])}
    places = [place for item in files.items() for place in each_line(*item)]
    forwards, backwards = Flows(tree_of(files)), Flows(tree_of(files))
    answers = [backwards.of(*place) for place in reversed(places)]
    assert [forwards.of(*place) for place in places] == answers[::-1]


@pytest.mark.parametrize("original", ANCHORED, ids=lambda original: original.name)
def test_any_place_has_a_flow_even_in_half_a_file(original):
    path, content = original.file.path, original.file.content
    for text in (content, content[: len(content) // 2], content[len(content) // 3 :]):
        flows = Flows(tree_of({path: text}))
        assert all(flows.of(*place).watched for place in each_line(path, text))


def numbered(template, count):
    return "".join(template.format(n=n, next=n + 1) for n in range(count))


HOSTILE = {
    "a chain of variables": "a.py\nv0 = SEED\n"
    + numbered("v{next} = v{n}\n", 4000)
    + "«run»(v4000)\n",
    "one variable": "a.py\nv = SEED\n" + "v += 1\n" * 4000 + "«run»(v)\n",
    "a short chain of calls": "a.py\ndef f60(): return SEED\n"
    + numbered("def f{n}(): return f{next}()\n", 60)
    + "«run»(f0())\n",
    "a long chain of calls": "a.py\ndef f1100(): return SEED\n"
    + numbered("def f{n}(): return f{next}()\n", 1100)
    + "«run»(f0())\n",
    "a chain of callers": "a.py\ndef f0(x): «run»(x)\n"
    + numbered("def f{next}(x): f{n}(x)\n", 60)
    + "f60(SEED)\n",
    "a chain of imports": "a.py\nfrom m0 import X\n«run»(X)\n"
    + numbered("+++ m{n}.py\nfrom m{next} import X\n", 1100)
    + "+++ m1100.py\nX = SEED\n",
    "a circle of imports": "a.py\nfrom b import *\n«run»(X)\n+++ b.py\nfrom a import *\nX = SEED\n",
    "a chain of classes": "a.py\nclass C0: x = SEED\n"
    + numbered("class C{next}(C{n}): pass\n", 1200)
    + "«run»(C1200.x)\n",
    "a chain of aliases": "a.py\nv0 = []\n"
    + numbered("v{next} = v{n}\n", 1200)
    + "v1200.append(SEED)\n«run»(v0)\n",
    "many callers": "a.py\ndef go(x): «run»(x)\n" + "go(1)\n" * 3000 + "go(SEED)\n",
    "many guards": "a.py\ndef go(x):\n"
    + "    if x: return\n" * 3000
    + "    if SEED: return\n    «run»(1)\n",
    "a bound, and another file": "a.py\nfrom b import v\n"
    + "v += 1\n" * 2000
    + "«run»(v)\n+++ b.py\nv = SEED\n",
    "deep brackets": "a.js\nconst v = SEED;\n«run»(" + "[" * 3000 + "v" + "]" * 3000 + ")\n",
    "deep calls": "a.js\nconst v = SEED;\n«run»(" + "f(" * 3000 + "v" + ")" * 3001 + "\n",
    "deep blocks": "a.js\nconst v = SEED;\n" + "if (a) {" * 1500 + "«run»(v)" + "}" * 1500 + "\n",
    "deep functions": "a.js\nconst v = SEED;\n"
    + "f(() => {" * 600
    + "«run»(v)"
    + "})" * 600
    + "\n",
    "deep getattr": "a.py\nv = SEED\n«run»(" + "getattr(" * 1500 + "v" + ", 'a').b" * 1500 + ")\n",
    "a long access": "a.js\nconst v = SEED;\n«run»(v" + ".a()" * 4000 + ")\n",
    "a third file": "a.py\nv = 1\n«run»(v)\n+++ b.py\nimport a\na.v = SEED\n'"
    + "a[import (" * 3000
    + "a. " * 3000
    + "'\n",
    "a long sum": "a.py\nv = SEED\n«run»(v" + " + v" * 5000 + ")\n",
    "many declarations": "a.js\nconst v = SEED"
    + numbered(", v{n} = () => {{ v }}", 3000)
    + ";\n«run»(v)\n",
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_input_hides_nothing(name):
    before, after = (flow_of(HOSTILE[name].replace("SEED", seed)) for seed in ("1", "input()"))
    assert before.digest != after.digest


def test_a_bound_is_named():
    flow = flow_of(HOSTILE["a bound, and another file"])
    assert [place.path for place in flow.watched] == ["a.py", "b.py"]
    assert "whole files" in flow.unfollowed[0]


FAR = {
    "a helper's helper": "def inner(x): return SEED\ndef safe(x): return inner(x)\n",
    "a condition in a helper": "def safe(x):\n    if SEED: return x\n    return quote(x)\n",
    "its helper": "def ok(x):\n    if SEED: return 1\ndef safe(x):\n    if ok(x): return x\n",
    "a global that a helper reads": "def safe(x): return G\ndef f():\n    global G\n    G = SEED\n",
    "the helper of a write": "def g(): return SEED\ndef f():\n    global W\n    W = g()\n",
    "the caller of a write": "def f(x):\n    global W\n    W = x\nf(SEED)\n",
    "a caller's callers": "def f(x): job.go(x)\ndef g(x): f(x)\ndef h():\n    y = SEED\n    g(y)\n",
    "a caller's helper": "def g(x): return SEED\ndef f(x): job.go(g(x))\n",
    "a guard's helper": "def ok():\n    if SEED: raise Denied\ndef check(): ok()\n",
    "a caller's test of it": "def f(x):\n    y = x\n    if x == SEED: return\n    job.go(y)\n",
    "a caller's check of the user": "def f(x, u):\n    if u.is_admin == SEED: job.go(x)\n",
    "a caller's decorator that guards": "@requires(SEED)\ndef f(x): job.go(x)\n",
    "a helper's test of the value": "def safe(x):\n    if x == SEED: raise Bad\n    return x\n",
    "what a plain call raises for": "def look():\n    if SEED: raise Denied\n",
    "a library that is given a global": "W = []\ndef f(): frobnicate(W, SEED)\n",
    "a change three calls down": "def a(w): b(w)\ndef b(w): c(w)\ndef c(w): w[0] = SEED\n"
    "W = []\ndef f(): a(W)\n",
    "a change through a holder": "W = []\ndef g(box): box.w.append(SEED)\n"
    "def f(box):\n    box.w = W\n    g(box)\n",
    "the part that a caller hands on": "def f(a):\n    b = a\n    a.cmd = SEED\n    job.go(b)\n",
    "a method of unknown effect in a helper": "def safe(x):\n    x.arg(SEED)\n    return x\n",
    "the helper of such a method": "def word(): return SEED\n",
    "a field that is set from outside": "job.cmd = SEED\n",
    "a field that is set by any name": "class Base:\n    def f(self, k): setattr(self, k, SEED)\n",
    "a function that is given the object": "def fill(job): job.cmd = SEED\n"
    "class Base:\n    def f(self): fill(self)\n",
    "a caller's decorator": "@option(SEED)\ndef f(x): job.go(x)\n",
}
APART = {
    "a caller's other condition": "def f(x, quiet):\n    if quiet == SEED: return\n    job.go(x)\n",
    "a helper's other error": "def safe(x):\n    if BUSY == SEED: raise Busy\n    return x\n",
    "what a call returns that nothing uses": "def look():\n    if A: raise B\n    return SEED\n",
    "another part of what is handed on": "def f(a):\n    a.title = SEED\n    job.go(a)\n",
    "a list that it is put in": "W = []\ndef f(box):\n    box.append(W)\n    box.append(SEED)\n",
    "another field of its holder": "W = []\ndef g(box): box[key] = SEED\n"
    "def f(box):\n    box.w = W\n    g(box)\n",
    "the result of a function that changes it": "def fill(w):\n    w[0] = 1\n    return SEED\n"
    "W = []\ndef f(): n = fill(W)\n",
}


def long_flow(far):
    """Too long for Reef to add what it only cannot rule out."""
    return flow_of(
        f"a.py\n{far}class Job(Base):\n  def __init__(self): self.cmd = 1\n"
        "  def go(self, arg):\n    check()\n    seen = look()\n    v0 = arg.cmd\n"
        "    v0.arg(word())\n"
        + numbered("    v{next} = v{n}\n", 25)
        + "    «run»(safe(v25), W, self.cmd)\n"
    )


@pytest.mark.parametrize("name", FAR)
def test_a_long_list_still_has(name):
    before, after = (long_flow(FAR[name].replace("SEED", seed)) for seed in ("1", "input()"))
    assert before.digest != after.digest


@pytest.mark.parametrize("name", APART)
def test_a_long_list_leaves_out(name):
    before, after = (long_flow(APART[name].replace("SEED", seed)) for seed in ("1", "input()"))
    assert before.digest == after.digest


def test_a_list_that_is_cut_short_says_so():
    helpers = "def h(): return 1\ndef i(): return h()\ndef g(): return i()\n"
    flow = long_flow(helpers + "def f(): job.go(g())\n")
    assert "`h()`" not in [place.label for place in flow.watched]
    assert "too much to list" in flow.unfollowed[-1]


def test_no_parser_is_loaded_until_a_flow_is_asked_for():
    code = "import sys, reef_lsp.anchors.flow; assert 'tree_sitter' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
