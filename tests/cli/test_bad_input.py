import json
import os

import pytest

from tests.support.needs import as_user, posix_only
from tests.support.project import REEF, RUFF
from tests.support.samples import JOBS, only, select, statuses, with_jobs


def test_a_syntax_error_is_reported_and_keeps_earlier_findings_and_acks(project):
    with_jobs(project)
    project.ack("app/jobs.py:13")
    project.edit("app/jobs.py", "import subprocess\n", "import subprocess\nvalue = (\n")
    result = project.check(expect=1)
    assert "invalid-syntax" in {f["code"] for f in result.findings}
    assert result.sources["ruff"]["state"] == "stale"
    kept = only(result.findings, code="S602")
    assert (kept["status"], kept["line"]) == ("stale", 7)
    assert only(project.findings(), code="S101")["status"] == "suppressed"
    error = next(f for f in result.findings if f["code"] == "invalid-syntax")
    assert (
        "could not be checked" in project.reef("ack", error["findingId"], "-m", "x", expect=2).err
    )
    project.reef("acks", "tidy", expect=0)

    project.edit("app/jobs.py", "value = (\n", "")
    assert statuses(project) == {"app/jobs.py:6": "open", "app/jobs.py:13": "suppressed"}
    assert only(project.findings(), code="S602")["findingId"] == kept["findingId"]


@pytest.mark.parametrize("rules", ["F401", "F401,E902"])
@pytest.mark.parametrize(
    "content",
    [b"# coding: latin-1\nx = '\xe9'\n", "import os\n".encode("utf-16"), bytes(range(256))],
    ids=["latin-1", "utf-16", "binary"],
)
def test_a_file_that_ruff_cannot_read_is_never_called_clean(project, rules, content):
    select(project, rules)
    project.write("odd.py", "import os\n")
    project.check(expect=1)
    project.write("odd.py", content)
    for _ in range(2):
        result = project.check(expect=2)
        assert "odd.py" in result.err
        assert "UTF-8" in result.err
        assert result.sources["ruff"]["state"] == "failed"
        assert only(result.findings, code="F401")["status"] == "stale"


def test_a_bom_and_crlf_change_nothing(project):
    source = "x = 'é😀' + missing\nimport os\n"
    select(project)
    project.write("a.py", source)
    fields = "code", "line", "column", "endColumn", "snippet", "identity", "findingId"
    clean = [[f[key] for key in fields] for f in project.check().findings]
    project.write("a.py", b"\xef\xbb\xbf" + source.replace("\n", "\r\n").encode())
    assert [[f[key] for key in fields] for f in project.check().findings] == clean


def test_awkward_file_names_are_checked_and_can_be_acked(project):
    names = [b"bad\xff.py", b"bad\xfe.py", b"-dash.py", b"@at.py", b"new\nline.py", b"a b:1.py"]
    for name in names:
        project.write(os.fsdecode(name), "import os\n")
    findings = project.check(expect=1).findings
    assert len({f["subjectId"] for f in findings}) == len(names)
    project.ack(*(f["findingId"] for f in findings))
    project.clone().check(expect=0)
    project.reef("verify", expect=0)


@posix_only("named pipes among its files")
def test_links_and_special_files_are_named_and_do_not_hang(project):
    project.write("a.py", "import os\n")
    (project.root / "around").symlink_to(".")
    assert len(project.check(expect=1).findings) == 1
    (project.root / "loop.py").symlink_to("loop.py")
    os.mkfifo(project.folder / "pipe")
    (project.root / "pipe.py").symlink_to(project.folder / "pipe")
    result = project.check(expect=2)
    assert "loop.py (Too many levels of symbolic links)" in result.err
    assert "pipe.py (Not a regular file)" in result.err
    assert [f["subjectId"] for f in result.findings] == ["a.py"]


def _meddle(project, action):
    """A ruff that does `action` once, just before it lints."""
    flag = project.folder / "meddled"
    project.script(
        "ruff-wrapper",
        f"""
        import os, sys
        if "--output-format=json" in sys.argv and not os.path.exists({str(flag)!r}):
            open({str(flag)!r}, "w").close()
            {action}
        os.execv({RUFF!r}, ["ruff", *sys.argv[1:]])
        """,
    )
    project.settings('[analyzers.ruff]\nexecutable = "./ruff-wrapper"\n')


def test_a_file_deleted_mid_run_loses_nothing_else(project):
    project.write("a.py", "import os\n")
    project.write("b.py", "import sys\n")
    _meddle(project, "os.remove('a.py')")
    result = project.check(expect=1)
    assert [f["subjectId"] for f in result.findings] == ["b.py"]
    assert result.sources["ruff"]["state"] == "fresh"


def test_a_file_edited_mid_run_is_run_again(project):
    project.write("a.py", "import os\n")
    _meddle(project, "open('a.py', 'w').write('x = 1\\nprint(missing)\\n')")
    (finding,) = project.check(expect=1).findings
    assert (finding["code"], finding["snippet"]) == ("F821", "print(missing)")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["find_0123456789", "--reason=x"], "no finding matches find_0123456789"),
        (["find_", "--reason=x"], "no finding matches"),
        (["app/jobs.py:1", "--reason=x"], "no finding matches"),
        (["app/jobs.py:6", "nonsense", "--reason=x"], "no finding matches nonsense"),
        (["app/jobs.py:6", "--reason="], "needs a reason"),
        (["app/jobs.py:6", "--reason= \t\n\u200b"], "needs a reason"),
        (["app/jobs.py:6"], "needs a reason"),
        (["--reason=x"], "no finding was named"),
        (["app/jobs.py:6", "--reason=x", "--expires=soon"], "cannot read the expiry"),
        (["app/jobs.py:6", "--reason=x", "--expires=2001-01-01"], "in the past"),
        (["../elsewhere.py:6", "--reason=x"], "outside the workspace"),
    ],
)
def test_a_bad_ack_is_refused_whole(project, arguments, message):
    with_jobs(project)
    assert message in project.reef("ack", *arguments, expect=2).err
    assert not (project.root / ".reef").exists()


def test_a_line_with_two_findings_needs_a_closer_target(project):
    project.write("a.py", "print(one, two)\n")
    project.check(expect=1)
    assert "matches 2 findings" in project.reef("ack", "a.py:1:F821", "-m", "x", expect=2).err
    project.ack("a.py:1:12")
    assert [f["column"] for f in project.check().findings] == [7]


def test_an_ack_is_refused_only_if_the_reviewed_code_has_changed(project):
    with_jobs(project)
    shell, check = (f["findingId"] for f in project.findings())
    project.write("app/jobs.py", JOBS.replace("run(cmd,", "run(cmd + ' -l',").replace("10", "20"))
    assert "Re-check" in project.reef("ack", shell, "--reason=x", expect=2).err
    project.ack(check)
    assert statuses(project) == {"app/jobs.py:6": "open", "app/jobs.py:13": "suppressed"}


def test_under_scope_function_the_reviewed_code_includes_the_function(project):
    with_jobs(project)
    project.edit("app/jobs.py", '"ls"', "input()")
    assert "Re-check" in project.reef("ack", "app/jobs.py:6", "--reason=x", expect=2).err
    project.ack("app/jobs.py:6", "--scope=statement")


def test_nothing_to_check_is_not_a_pass(project):
    project.write("notes.txt", "")
    assert "[analyzers]" in project.check(expect=2).err
    project.write("a.py", "")
    project.check(expect=0)
    assert "no source checks notes.txt" in project.check("notes.txt", expect=2).err
    assert "no such file" in project.check("missing.py", expect=2).err
    assert "Did you mean `ruff`" in project.check("--source=ruf", expect=2).err
    assert "required source codeql" in project.check("--require=codeql", expect=2).err
    project.check("--require=ruff", expect=0)


def test_broken_settings_stop_the_command_and_lose_nothing(project):
    with_jobs(project)
    before = project.findings()
    project.settings("exlude = []\n")
    assert "Did you mean `exclude`" in project.check(expect=2).err
    project.settings("")
    assert project.findings() == before


def test_foreign_text_cannot_steer_the_terminal(project):
    project.write("a\x1b[2J.py", "import os  # \x1b]0;title\x07\n")
    project.check(expect=1)
    project.ack("--code=F401", reason="\x1b[31mred\n::error::x")
    shown = project.reef("findings", "--status=all").out + project.reef("acks").out
    assert "red" in shown
    assert "\x1b" not in shown
    assert not [line for line in shown.splitlines() if line.lstrip().startswith("::")]


def test_what_was_left_unchecked_is_said(project):
    project.settings("[analyzers.ruff]\n")
    assert "no file for ruff" in project.check(expect=2).err
    project.write("a.py", "")
    project.write("notes.txt", "")
    assert "no source checks notes.txt" in project.check("a.py", "notes.txt", expect=0).err
    assert project.check("--source=Ruff", "a.py", ".", expect=0).err == ""


def test_a_required_source_with_a_missing_shard_gives_no_answer(project):
    for shard in "ab":
        project.write(f"{shard}/x.js", "")
    log = b'{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "t"}}, "results": []}]}'
    project.reef("ingest", "--path=a", "-", stdin=log, expect=0)
    assert "covers b/x.js" in project.check("--require=t", expect=2).err
    project.check("--require=t", "a", expect=0)
    project.reef("ingest", "--path=b", "-", stdin=log, expect=0)
    project.check("--require=t", expect=0)


@pytest.mark.parametrize("has_git", [True, False])
def test_a_folder_that_cannot_be_read_is_never_called_clean(project, has_git):
    project.write("a.py", "")
    project.write("closed/b.py", "import os\n").parent.chmod(0)
    if not has_git:
        (project.root / ".git").rename(project.folder / "away")
    result = project.run(*as_user(), REEF, "check")
    (project.root / "closed").chmod(0o755)
    assert (result.code, "closed/ (Permission denied)" in result.err) == (2, True)


@pytest.mark.parametrize("has_git", [True, False])
def test_findings_in_a_folder_that_can_no_longer_be_read_are_stale(project, has_git):
    project.write("closed/inner/b.py", "import os\n")
    if not has_git:
        (project.root / ".git").rename(project.folder / "away")
    before = project.check(expect=1).findings
    project.write("a.py", "")  # so that there is a run, which might resolve them
    (project.root / "closed").chmod(0)
    result = project.run(*as_user(), REEF, "check", "--format=json")
    (project.root / "closed").chmod(0o755)
    assert result.code == 2
    assert [(f["findingId"], f["status"], f["freshness"]) for f in result.findings] == [
        (before[0]["findingId"], "stale", "stale")
    ]


@pytest.mark.parametrize("command", ["check", "findings", "status", "acks"])
def test_json_is_one_document_even_if_nothing_could_be_done(project, command):
    project.settings("detcet = false\n")
    result = project.reef(command, "--format=json", expect=2)
    assert list(result.json) == ["error"]
    assert "detcet" in result.json["error"]["cause"]
    assert "detcet" in result.err


def test_a_source_that_is_left_with_no_file_meets_no_requirement(project):
    project.write("a.py", "import os\n")
    project.settings('[analyzers.ruff]\nargs = ["--bogus"]\n')
    project.check(expect=2)
    project.settings('exclude = ["*.py"]\n[analyzers.ruff]\n')
    assert "bogus" not in project.check().err
    assert "ruff checks no file" in project.check("--require=ruff", expect=2).err


def test_a_tool_takes_paths_from_the_current_folder_or_else_the_root(project):
    project.write("app/a.py", "import os\n")
    project.check(expect=1)
    for path in ("a.py", "app/a.py"):
        arguments = {"filePath": path, "limit": None}
        batch = {"ops": [{"tool": "file_findings", "args": arguments}]}
        one = project.reef("tool", "file_findings", json.dumps(arguments), cwd="app", expect=0)
        many = project.reef("tool", "tool_batch", json.dumps(batch), cwd="app", expect=0)
        assert [finding["subjectId"] for finding in one.findings] == ["app/a.py"]
        assert one.findings[0]["findingId"] in many.out
