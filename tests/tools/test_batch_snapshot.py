"""A batch sees one state of the workspace."""

from reef_lsp.engine import Workspace
from reef_lsp.tools import registry, tool
from tests.tools.calling import call

FINDINGS = {"tool": "project_findings"}
STATE = {"tool": "verification_state"}


def results(answer):
    return [each.get("result") or each["error"] for each in answer["results"]]


def test_an_edit_between_two_ops_is_not_seen(project, monkeypatch):
    monkeypatch.setenv("REEF_HOME", str(project.home))
    project.write("a.py", "import os\n")
    project.check(expect=1)
    page = tool.Paged.page

    def page_and_edit(self, name, *rest):
        answer = page(self, name, *rest)
        project.write("b.py", "import re\n")
        project.write("a.py", "x = 1\n")
        return answer

    monkeypatch.setattr(tool.Paged, "page", page_and_edit)
    answer = registry.call(Workspace(project.root), "tool_batch", {"ops": [FINDINGS, STATE] * 2})
    first, state, second, later_state = results(answer)
    assert (first, state) == (second, later_state)
    assert (second["findings"][0]["status"], later_state["verdict"]) == ("open", "fail")


def test_its_policy_is_the_default_and_the_analyzers_run_once_before_any_op(project):
    project.write("a.py", "import os\n")
    found, state = results(call(project, "tool_batch", ops=[FINDINGS, STATE]))
    assert (found["total"], state["verdict"]) == (0, "unknown")

    answer = call(project, "tool_batch", ops=[FINDINGS, STATE], freshnessPolicy="require_fresh")
    found, state = results(answer)
    assert (found["total"], state["verdict"]) == (1, "fail")
    assert project.reef("evidence", "export", expect=0).out.count('"kind":"run"') == 1

    project.write("a.py", "x = 1\n")
    fresh = {"freshnessPolicy": "require_fresh"}
    bad = [STATE | {"args": fresh | wrong} for wrong in ({"sources": ["no"]}, {"files": ["../a"]})]
    ops = [FINDINGS, *bad, STATE | {"args": fresh}]
    found, no_source, outside, state = results(call(project, "tool_batch", ops=ops))
    assert (found["total"], state["verdict"]) == (0, "pass")
    assert "no source called" in no_source
    assert "outside the workspace" in outside
