"""A finding that only CI can produce is acked on a laptop with an empty store."""

import shutil

import pytest

from tests.analyzers.sarif.logs import region, result, run
from tests.cli.formats.samples import RUFF, SHELL, ingest, statuses, tickets

ADJACENT = "def f(a):\n    start()\n    eval(a)\n    eval(a)\n    eval(a)\n"
APART = "def f(a):\n    start()\n    eval(a)\n    middle()\n    eval(a)\n"


def scan(project, **fields):
    """Imports what a scanner that flags each `eval(a)` would write."""
    lines = enumerate(project.read("a.py").split("\n"), 1)
    places = [(number, line.find("eval(a)") + 1) for number, line in lines if "eval(a)" in line]
    ingest(project, run(*(result("a.py", region(n, c, c + 7), **fields) for n, c in places)))


def push(laptop, project):
    shutil.copytree(laptop.root, project.root, dirs_exist_ok=True, ignore=lambda *_: [".git"])


@pytest.fixture
def ci(project):
    project.settings("detect = false")
    return project


@pytest.mark.parametrize("above", ["", "\n", "import os\n\n\n"])
@pytest.mark.parametrize(("code", "index"), [(ADJACENT, 1), (APART, 0), (APART, 1)])
def test_the_ack_holds_back_in_ci_for_its_own_twin_only(ci, code, index, above):
    ci.write("a.py", code)
    scan(ci)
    laptop = ci.clone()
    laptop.write("a.py", (above + code).replace("\n", "\r\n").encode())
    laptop.reef(*tickets(ci)[index], expect=0)
    push(laptop, ci)
    scan(ci)
    assert statuses(ci) == ["suppressed" if n == index else "open" for n in range(code.count("ev"))]


def test_tickets_of_all_twins_can_be_given_together(ci):
    ci.write("a.py", ADJACENT)
    scan(ci)
    laptop = ci.clone()
    laptop.ack(*(command[1] for command in tickets(ci)))
    push(laptop, ci)
    assert statuses(ci) == ["suppressed"] * 3


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("def f(a):\n    eval(a)\n", "def f(a):\n    eval(b)\n"),
        ("def f(a):\n    eval(a)\n", "def f(a):\n    eval(a)\n    eval(a)\n"),
        (APART, "def f(a):\n    start()\n    eval(a)\n"),
        (ADJACENT, ADJACENT + "    eval(a)\n"),
        ("def f(a):\n    eval(a)\n", None),
    ],
    ids=["changed", "copied", "twin in its place", "one more twin", "deleted"],
)
def test_a_ticket_is_refused_if_its_code_cannot_be_told(ci, before, after):
    ci.write("a.py", before)
    scan(ci)
    laptop = ci.clone()
    laptop.write("a.py", after) if after else (laptop.root / "a.py").unlink()
    assert "the code has changed" in laptop.reef(*tickets(ci)[0], expect=2).err
    assert not laptop.ack_files()


def test_a_security_rule_takes_its_function_into_the_ticket(ci):
    ci.write("a.py", "def f():\n    a = '1'\n    eval(a)\n")
    scan(ci, properties={"tags": ["security"]})
    laptop, (command,) = ci.clone(), tickets(ci)
    laptop.edit("a.py", "'1'", "input()")
    laptop.reef(*command, expect=2)
    laptop.edit("a.py", "input()", "'1'")
    assert "scope flow" in laptop.reef(*command, expect=0).out
    push(laptop, ci)
    assert statuses(ci) == ["suppressed"]


def test_a_copy_elsewhere_does_not_inherit_and_tidy_keeps_the_ack(ci):
    ci.write("a.py", "def f(a):\n    eval(a)\n\n\ndef g(a):\n    eval(a)\n")
    scan(ci)
    laptop = ci.clone()
    laptop.reef(*tickets(ci)[0], expect=0)
    laptop.reef("acks", "tidy", expect=0)
    assert [ack["state"] for ack in laptop.acks()] == ["unchecked"]
    laptop.write("a.py", "def g(a):\n    eval(a)\n")
    push(laptop, ci)
    scan(ci)
    assert statuses(ci) == ["open"]


def test_findings_without_a_line_or_a_file_have_tickets_too(ci):
    ci.write("a.py", "pass\n")
    ingest(ci, run(result(), result("/usr/lib/x.so", region(3)), result("a.py")))
    laptop = ci.clone()
    laptop.ack(*(command[1] for command in tickets(ci)))
    push(laptop, ci)
    assert statuses(ci) == ["suppressed"] * 3


def test_a_ticket_of_a_local_analyzer_works_before_and_after_a_check(project):
    project.settings(RUFF)
    project.write("a.py", SHELL)
    project.check(expect=1)
    laptop, (command,) = project.clone(), tickets(project)
    laptop.reef(*command, expect=0)
    laptop.check(expect=0)
    laptop.reef(*command, expect=0)
    assert len(laptop.ack_files()) == 1
    push(laptop, project)
    project.check(expect=0)


def test_a_damaged_ticket_is_refused(ci):
    ci.write("a.py", "eval(a)\n")
    scan(ci)
    ticket = tickets(ci)[0][1]
    mistyped = ticket[:14] + ("A" if ticket[14] != "A" else "B") + ticket[15:]
    for damaged in (ticket[:-9], mistyped, "ticket1_", "ticket1_é"):
        assert "damaged" in ci.reef("ack", damaged, "-m", "Fine", expect=2).err
