"""An ack follows the code that was reviewed, and only that code."""

import json
import textwrap

import pytest

from tests.support.samples import JOBS, ingest, only, select, statuses, with_jobs

PARSE = textwrap.dedent(JOBS[JOBS.index("    def parse") :])


@pytest.fixture
def acked(project):
    with_jobs(project)
    project.ack("app/jobs.py:6", "app/jobs.py:13")
    project.commit()
    return project


def suppressed(project, *arguments):
    return [
        place for place, status in statuses(project, *arguments).items() if status == "suppressed"
    ]


def test_a_moved_folder_keeps_every_ack_even_of_identical_files(project):
    select(project)
    for path in ("app/a.py", "app/b.py", "app/de/formats.py", "app/fr/formats.py"):
        project.write(path, JOBS)
    project.check()
    project.ack("--source=ruff")
    project.commit()
    project.git("mv", "app", "lib")
    project.check(expect=0)
    project.clone().check(expect=0)


def test_a_function_pasted_into_another_file_keeps_its_ack(acked):
    acked.edit("app/jobs.py", PARSE, "")
    acked.write("text.py", PARSE)
    assert suppressed(acked) == ["app/jobs.py:6", "text.py:4"]


def test_a_function_that_is_moved_renamed_and_edited_keeps_its_ack(acked):
    acked.edit("app/jobs.py", PARSE, "")
    acked.write("text.py", PARSE.replace("parse", "read").replace("10", "20"))
    assert "text.py:4" in suppressed(acked)


def test_an_unrelated_function_does_not_inherit_the_ack_of_a_deleted_one(acked):
    acked.edit(
        "app/jobs.py", PARSE, 'def check(text):\n    print(text)\n    assert text, "empty"\n'
    )
    assert suppressed(acked) == ["app/jobs.py:6"]


def test_a_copy_never_inherits_even_once_its_original_is_fixed(acked):
    acked.write("copy.py", PARSE)
    assert statuses(acked)["copy.py:4"] == "open"
    acked.edit("app/jobs.py", 'assert text, "empty"', "pass")
    assert statuses(acked)["copy.py:4"] == "open"


def test_two_copies_of_a_deleted_function_tie_and_are_both_open(acked):
    acked.edit("app/jobs.py", PARSE, "")
    acked.write("one.py", PARSE)
    acked.write("two.py", PARSE)
    assert suppressed(acked) == ["app/jobs.py:6"]
    assert [f["lapsedAck"]["cause"] for f in acked.check().findings] == ["ambiguous"] * 2
    assert "0 unused" in acked.reef("acks", "tidy").out


def test_a_check_of_one_file_sees_the_copy_in_an_unchecked_one(acked):
    acked.edit("app/jobs.py", PARSE, "")
    acked.write("one.py", PARSE)
    acked.clone(name="alone").check("one.py", expect=0)
    acked.write("two.py", PARSE)
    acked.clone(name="twice").check("one.py", expect=1)


@pytest.mark.parametrize("twin", ["other.py", "lib/text.py"])
@pytest.mark.parametrize("checked", [".", "app/text.py"])
def test_an_old_look_alike_does_not_inherit(project, twin, checked):
    select(project)
    project.write("app/text.py", PARSE)
    project.write(twin, PARSE)
    project.check(checked)
    project.ack("app/text.py:4")
    (project.root / "app/text.py").unlink()
    assert statuses(project) == {f"{twin}:4": "open"}


def test_crlf_checkouts_agree_with_lf_ones(acked):
    clone = acked.clone("--config", "core.autocrlf=true")
    assert b"\r\n" in clone.ack_files()[0].read_bytes()
    clone.check(expect=0)
    here, there = ([(f["status"], f["identity"]) for f in p.findings()] for p in (acked, clone))
    assert here == there


@pytest.mark.parametrize(
    ("before", "line", "after", "kept"),
    [
        ("T T", 3, "T T T", []),
        ("a T b T", 5, "c T a T b T", [7]),
        ("a T b T", 5, "b T a T", [3]),
        ("a T b T", 3, "a b T", []),
        ("a T b T", 3, "a b T c T", []),
        ("a T T", 3, "a T", []),
        ("a T T", 4, "a b T T", [5]),
    ],
)
def test_identical_findings_in_one_function(project, before, line, after, kept):
    def function(shape):
        body = ("assert x" if word == "T" else f"print({word!r})" for word in shape.split())
        return "def f(x):\n" + "".join(f"    {statement}\n" for statement in body)

    select(project)
    project.write("a.py", function(before))
    project.check()
    project.ack(f"a.py:{line}")
    assert suppressed(project) == [f"a.py:{line}"]
    project.write("a.py", function(after))
    assert suppressed(project) == [f"a.py:{number}" for number in kept]


def test_branches_that_ack_in_one_file_merge_cleanly(project):
    with_jobs(project)
    project.commit()
    project.git("switch", "--create", "other")
    project.ack("app/jobs.py:6")
    project.edit("app/jobs.py", "import subprocess", "import subprocess  # For rotating")
    project.commit()
    project.git("switch", "main")
    project.ack("app/jobs.py:13")
    project.edit("app/jobs.py", "limit = 10", "limit = 20")
    project.commit()
    project.git("merge", "--no-edit", "other")
    project.check(expect=0)


@pytest.mark.parametrize("by_id", [False, True])
def test_two_acks_of_one_finding_cover_nothing_else_and_are_taken_back_together(project, by_id):
    with_jobs(project)
    project.commit()
    project.git("switch", "--create", "other")
    project.ack("app/jobs.py:13", reason="Theirs")
    project.commit()
    project.git("switch", "main")
    project.ack("app/jobs.py:13", reason="Ours")
    project.commit()
    project.git("merge", "--no-edit", "other")
    project.write("copy.py", PARSE)
    project.edit("app/jobs.py", "    return text\n", '    print()\n    assert text, "empty"\n')
    assert suppressed(project) == ["app/jobs.py:13"]
    assert [ack["state"] for ack in project.acks()] == ["holding", "holding"]
    project.reef("unack", project.acks()[0]["ackId"] if by_id else "app/jobs.py:13", expect=0)
    assert project.ack_files() == []


def test_a_rebound_variable_lapses_a_security_ack_by_default(acked):
    acked.edit("app/jobs.py", '"ls"', "input()")
    acked.edit("app/jobs.py", "limit = 10", "limit = 20")
    (finding,) = acked.check(expect=1).findings
    assert (finding["code"], finding["lapsedAck"]["cause"]) == ("S602", "surrounding code changed")


def test_a_lapse_is_shown_on_the_changed_finding_and_not_on_its_neighbour(project):
    select(project)
    project.write("a.py", "def f(x):\n    assert x\n    print()\n    assert x > 1\n")
    project.check()
    project.ack("a.py:4")
    project.write("a.py", "def f(x):\n    assert x\n    print(x)\n    assert x > 2\n")
    assert [bool(f["lapsedAck"]) for f in project.check().findings] == [False, True]


def test_scans_never_rewrite_an_ack_file(acked):
    acked.git("mv", "app/jobs.py", "work.py")
    acked.check(expect=0)
    assert acked.git("status", "--porcelain", ".reef") == ""
    assert json.loads(acked.ack_files()[0].read_text())["content"]["path"] == "app/jobs.py"
    assert only(acked.acks(), code="S101")["state"] == "holding"


@pytest.mark.parametrize("new", ["c", "deep/er/a", "."])
def test_a_moved_folder_keeps_its_ack_while_an_identical_file_stays(project, new):
    select(project)
    project.write("a/cli.py", PARSE)
    project.write("b/cli.py", PARSE)
    project.check()
    project.ack("a/cli.py:4")
    (project.root / "a/cli.py").unlink()
    moved = project.write(f"{new}/cli.py", PARSE).relative_to(project.root)
    assert statuses(project) == {f"{moved}:4": "suppressed", "b/cli.py:4": "open"}


def test_renaming_the_top_folder_keeps_the_acks_of_many_empty_files(project):
    select(project, "D104")
    folders = ["", "db/", "gis/db/", *(f"locale/l{n}/" for n in range(40))]
    for folder in folders:
        project.write(f"old/{folder}__init__.py", "")
    project.check()
    project.ack(*(f"old/{folder}__init__.py:1" for folder in folders[:20]))
    (project.root / "old").rename(project.root / "new")
    assert suppressed(project) == sorted(f"new/{folder}__init__.py:1" for folder in folders[:20])


def test_a_lone_statement_does_not_follow_its_name_into_a_larger_function(project):
    select(project)
    project.write("a.py", "def main():\n    assert input()\n")
    project.check()
    project.ack("a.py:2")
    (project.root / "a.py").unlink()
    project.write("z.py", "def main():\n    print(1)\n    print(2)\n    assert input()\n")
    assert suppressed(project) == []


def test_an_ack_does_not_pass_from_a_getter_to_its_setter(project):
    template = "class A:\n    def x(self):\n        {}\n    def x(self, new):\n        {}\n"
    select(project)
    project.write("a.py", template.format("assert self", "pass"))
    project.check()
    project.ack("a.py:3")
    project.write("a.py", template.format("pass", "assert self"))
    assert suppressed(project) == []


def test_a_check_of_one_file_is_not_put_off_by_an_unflagged_copy(acked):
    acked.edit("app/jobs.py", PARSE, "")
    acked.write("one.py", PARSE)
    acked.write("two.py", PARSE.replace('"empty"', '"empty"  # noqa: S101'))
    acked.clone().check("one.py", expect=0)


def test_an_imported_finding_moves_with_its_file(project):
    project.write("a/a.js", "run(one);\n")
    ingest(project, ("a/a.js", "one"))
    before = only(project.findings())
    (project.root / "a").rename(project.root / "b")
    after = only(project.check(expect=1).findings)
    assert (after["findingId"], after["subjectId"]) == (before["findingId"], "b/a.js")
    assert after["status"] == "stale"
