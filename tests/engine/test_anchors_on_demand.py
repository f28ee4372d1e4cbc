"""A file is parsed only when something needs its anchors, and that changes no answer."""

import contextlib
import random
import sqlite3

import pytest

from reef_lsp.anchors import by_syntax
from reef_lsp.anchors.flow import Flows
from reef_lsp.engine import CheckRequest, Verdict, Workspace
from reef_lsp.model.ack import Scope
from tests.acks.test_properties import program, write


@pytest.fixture
def parsed(monkeypatch):
    """The first line of each file that has been parsed."""
    seen, real = [], by_syntax.open_parsed

    def spy(language, text, *rest):
        seen.append(text.line(1))
        return real(language, text, *rest)

    monkeypatch.setattr(by_syntax, "open_parsed", spy)
    return seen


@pytest.fixture
def fresh(project):
    """Gives the workspace with a store of that name."""
    project.write("ruff.toml", 'lint.select = ["S101", "F401"]')
    for name in "ab":
        project.write(f"{name}.py", f"# {name}\ndef {name}(x):\n    assert x, '{name}'\n")
    project.write("c.py", "# c\nimport os\n")
    return lambda store: Workspace(project.root, consent=True, state=project.folder / store)


def held(view):
    return {(f.report.path, f.line): f.ack.id for f in view.findings if f.ack}


def test_a_check_parses_only_what_changed_and_keeps_its_ids(project, fresh, parsed):
    ids = [f.id for f in fresh("one").check(CheckRequest()).findings]
    assert [f.id for f in fresh("one").check(CheckRequest()).findings] == ids
    assert [f.id for f in fresh("two").check(CheckRequest()).findings] == ids
    assert (len(ids), parsed) == (3, [])

    project.edit("a.py", "def a(x):", "\n\ndef renamed(x):")
    assert [f.id for f in fresh("one").check(CheckRequest()).findings] == ids
    assert set(parsed) == {"# a"}


def test_an_ack_parses_only_the_files_with_its_rule_and_only_once(fresh, parsed):
    fresh("one").run()
    fresh("one").ack(["a.py:3"], "Reviewed", scope=Scope.STATEMENT)
    assert set(parsed) == {"# a", "# b"}
    parsed.clear()
    assert [f.anchor.symbol for f in fresh("one").run().view().findings] == ["a", "b", ""]
    assert parsed == ["# c"]


def test_a_clone_parses_only_the_files_that_changed_since_the_baseline(project, fresh, parsed):
    fresh("one").baseline(codes=["F401"])
    fresh("one").ack(["a.py:3", "b.py:3"], "Reviewed", scope=Scope.STATEMENT)
    project.write("c.py", b"\xef\xbb\xbf# c\r\nimport os\r\n")
    parsed.clear()
    result = fresh("two").check(CheckRequest())
    assert (result.verdict, len(result.suppressed), parsed) == (Verdict.PASS, 3, [])

    project.edit("a.py", "'a'", "'z'")
    project.edit("b.py", "def b", "\ndef b")
    result = fresh("three").check(CheckRequest())
    assert [(f.report.path, bool(f.lapse)) for f in result.findings] == [("a.py", True)]
    assert set(parsed) == {"# a", "# b"}


def test_since_parses_only_for_the_rules_of_the_files_that_changed(project, fresh, parsed):
    project.write("ruff.toml", 'lint.select = ["F401", "B011"]')
    project.write("a.py", "# a\nassert False\n")
    project.commit()
    project.edit("c.py", "import os", "import re\nimport os")
    result = fresh("one").check(CheckRequest(since="HEAD"))
    assert ([f.snippet for f in result.findings], result.already_open) == (["import re"], 2)
    assert set(parsed) == {"# c"}


def test_many_acks_parse_only_the_namesakes_that_may_have_their_function(project, fresh, parsed):
    for number in range(12):
        source = f"# {number}\nclass C{number}:\n    def run(x):\n        assert x\n"
        project.write(f"p{number:02}/models.py", source)
    project.write("twin/models.py", "# twin\nclass C11:\n    def run(x): ...\n")
    view = fresh("one").run().view()
    view.prepare_anchors(view.findings)
    parsed.clear()
    targets = [f"p{number:02}/models.py:4" for number in range(12)]
    acks = list(fresh("one").ack(targets, "Reviewed", scope=Scope.STATEMENT))
    assert [ack.path for ack in acks if ack.look_alikes.namesakes] == ["p11/models.py"]
    assert len(parsed) <= 14


def test_a_bulk_ack_traces_only_the_flows_of_rules_about_a_value(project, fresh, monkeypatch):
    project.write("ruff.toml", 'lint.select = ["S307", "F401"]')
    project.write("a.py", "eval(input())\n")
    traced, real = [], Flows.of
    monkeypatch.setattr(Flows, "of", lambda *given: traced.append(given[1]) or real(*given))
    fresh("one").run()
    assert len(list(fresh("one").ack([], "Reviewed", sources=["ruff"]))) == 2
    assert set(traced) == {"a.py"}


@pytest.mark.parametrize("seed", range(4))
def test_untouched_acks_hold_just_what_matching_gives_them(project, fresh, seed):
    rng, workspace = random.Random(seed), fresh("one")
    files = program(rng, iter(lambda: rng.choice("ab"), None))
    write(project, files)
    chosen = rng.sample(workspace.run().view().findings, 6)
    workspace.ack([finding.id for finding in chosen], "Reviewed", scope=Scope.STATEMENT)
    workspace.baseline()
    for _ in range(3):
        snapshot = workspace.run()
        # A view of named files takes no short cut.
        assert held(snapshot.view()) == held(snapshot.view(list(files))) != {}
        function = rng.choice(rng.choice(list(files.values())))
        function.insert(1, function[1])
        write(project, files)


def test_a_view_can_be_anchored_after_the_file_and_the_store_have_moved_on(project, fresh):
    expected = [f.match_id for f in fresh("two").run().view().findings]
    earlier = fresh("one").run().view()
    for name in "abc":
        project.write(f"{name}.py", "")
    assert fresh("one").run().view().findings == []
    assert [f.match_id for f in earlier.findings] == expected


@pytest.mark.parametrize(
    "harm", ["UPDATE flagged SET anchors = substr(anchors, 1, 60)", "DELETE FROM text"]
)
def test_what_is_lost_of_the_store_is_made_again(project, fresh, harm):
    expected = [f.match_id for f in fresh("one").run().view().findings]
    with contextlib.closing(sqlite3.connect(project.folder / "one/reef.db")) as db, db:
        assert db.execute(harm).rowcount == 3
    assert [f.match_id for f in fresh("one").run().view().findings] == expected


def test_an_id_from_the_hook_or_a_clone_names_no_other_finding_here(project, fresh):
    def ids(result):
        return {f.line: f.id for f in result.findings if f.report.path == "a.py"}

    here, line = fresh("one"), "    assert x, 'a'\n"
    project.commit()
    old = ids(here.check(CheckRequest()))[3]
    project.edit("a.py", "# a\n", f"def new(x):\n{line}")
    project.git("add", ".")
    hook = ids(here.check(CheckRequest(staged_acks=True)))
    clone = ids(fresh("two").check(CheckRequest()))
    assert ids(here.check(CheckRequest())) == hook == {2: clone[2], 4: old}

    # The line that gave one its id is now another's.
    project.write("a.py", "def a(x):\n    assert x, 'z'\n")
    assert ids(here.check(CheckRequest())) == {2: old}
    project.write("a.py", f"def other(y):\n{line}def a(x):\n    assert x, 'z'\n")
    project.git("add", ".")
    hook = ids(here.check(CheckRequest(staged_acks=True)))
    assert hook[2] != hook[4] == old
