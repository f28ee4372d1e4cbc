from tests.support.samples import only, with_jobs
from tests.tools.calling import call


def kinds(project, **arguments):
    return [loop["kind"] for loop in call(project, "project_open_loops", **arguments)["loops"]]


def test_every_kind_of_open_loop_is_listed(project):
    with_jobs(project)
    project.ack("app/jobs.py:6")
    call(project, "finding_ack", fingerprint="app/jobs.py:13", reason="A test", propose=True)
    project.reef("index", expect=0)
    project.write(".reef/acks/torn.json", "{")
    project.script("crash", "raise SystemExit(3)")
    project.settings("[analyzers.own]\ncommand = ['./crash']\n")
    project.edit("app/jobs.py", '"ls"', "input()")
    project.check(expect=2)
    project.write("new.py", "")
    result = call(project, "project_open_loops")
    assert result["counts"] == {
        "failed_run": 1,
        "unchecked_source": 1,
        "invalid_ack": 1,
        "lapsed_ack": 1,
        "proposal": 1,
        "finding": 2,
        "stale_facts": 2,
    }
    assert only(result["loops"], kind="failed_run")["name"] == "own"
    assert only(result["loops"], kind="lapsed_ack")["code"] == "S602"
    assert kinds(project, limit=2) == ["failed_run", "unchecked_source"]


def test_no_loops_means_that_all_was_checked(project):
    assert kinds(project) == ["unchecked_source"]
    project.write("a.py", "x = 1\n")
    assert kinds(project) == ["unchecked_source", "stale_facts"]
    assert kinds(project, freshnessPolicy="require_fresh") == []


def test_a_batch_refuses_writers_and_keeps_the_other_results(project):
    with_jobs(project)
    ack = {"fingerprint": "app/jobs.py:6", "reason": "Constant"}
    ops = [
        {"label": "ack", "tool": "finding_ack", "args": ack},
        {"label": "nested", "tool": "tool_batch", "args": {"ops": []}},
        {"label": "typo", "tool": "project_finding"},
        {"label": "outside", "tool": "file_findings", "args": {"filePath": "/"}},
        {"tool": "project_findings"},
    ]
    *refused, last = call(project, "tool_batch", ops=ops)["results"]
    causes = ["not read-only", "itself", "Did you mean", "outside the workspace"]
    for op, result, cause in zip(ops, refused, causes, strict=False):
        assert (result["label"], result["ok"]) == (op["label"], False)
        assert cause in result["error"]
    assert (last["label"], last["result"]["total"]) == ("project_findings", 2)
    assert project.acks() == []
