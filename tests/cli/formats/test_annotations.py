"""`--format github` and `--format gitlab`."""

from tests.analyzers.sarif.logs import region, result, run
from tests.cli.formats.samples import RUFF, SHELL, ack_command, ingest

HOSTILE = "100%0A\r\n::add-mask::x\x1b[2J\x9b ##[error]\u2028::y"


def test_github_escapes_exactly(project):
    project.settings("detect = false")
    project.write("a,b: 5%.py", "x = 1\ny = 2\n")
    found = result("a,b: 5%25.py", region(1, 1, 2), ruleId="R:1,\n", message={"text": HOSTILE})
    ingest(project, run(found, result("a,b: 5%25.py", region(1, 5, 2, endLine=2), level="error")))
    first, second = project.reef("check", "--format=github", expect=1).out.splitlines()
    assert first.partition("%0ATo ack it: ")[0] == (
        "::warning file=a%2Cb%3A 5%25.py,line=1,endLine=1,col=1,endColumn=2,"
        "title=scanner (R%3A1%2C%0A)"
        "::a,b: 5%25.py:1:1: R:1,%0A "
        "100%250A%0D%0A:\\:add-mask::x\ufffd[2J\ufffd #\\#[error]\ufffd::y"
    )
    assert second.startswith("::error file=a%2Cb%3A 5%25.py,line=1,endLine=2,title=scanner (R1)::")


def test_paths_start_at_the_git_root_and_the_lapse_comes_with_a_command(project):
    project.write("web/.reef/config.toml", RUFF)
    project.write("web/app/a.py", SHELL)
    project.check(cwd="web")
    ack_id = project.reef("ack", "app/a.py:6", "-m", "Fixed", cwd="web").out.split()[1][:-1]
    assert project.reef("check", "--format=github", cwd="web", expect=0).out == ""
    assert project.reef("check", "--format=gitlab", cwd="web", expect=0).json == []
    project.edit("web/app/a.py", '"make"', "target")
    annotation = project.reef("check", "--format=github", cwd="web/app", expect=1).out
    (issue,) = project.reef("check", "--format=gitlab", cwd="web/app", expect=1).json
    assert annotation.startswith("::warning file=web/app/a.py,line=6,")
    assert issue["location"] == {"path": "web/app/a.py", "lines": {"begin": 6, "end": 6}}
    assert f"Ack {ack_id} lapsed" in annotation and f"Ack {ack_id} lapsed" in issue["description"]
    assert ack_command(annotation) == ack_command(issue["description"])
    laptop = project.clone()
    laptop.reef(*ack_command(annotation), cwd="web", expect=0)
    laptop.check(cwd="web", expect=0)


def test_gitlab_fingerprints_are_unique_and_survive_shifted_lines(project):
    def report(shift):
        project.write("a.py", b"\n" * shift + b"eval(a)\neval(a)\n")
        twins = [result("a.py", region(shift + n, 1, 8), ruleId="S307") for n in (1, 2)]
        ingest(project, run(*twins, result(message={"text": HOSTILE}), tool="ruff"))
        return project.reef("check", "--format=gitlab", expect=1).json

    project.settings(RUFF)
    before, after = report(0), report(3)
    assert len({issue["fingerprint"] for issue in before}) == len(before) == 5
    assert [i["fingerprint"] for i in before] == [i["fingerprint"] for i in after]
    assert all(issue["description"].isprintable() for issue in before)
    assert {issue["location"]["path"] for issue in before} == {"a.py", ".reef/config.toml"}
