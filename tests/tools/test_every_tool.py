"""What holds for each tool of the registry."""

import msgspec
import pytest

from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.errors import ReefError
from reef_lsp.tools import registry
from tests.support.project import Project
from tests.support.samples import with_jobs
from tests.tools.calling import call

VALUES = {
    "filePath": "app/jobs.py",
    "files": ["app/jobs.py"],
    "focusFiles": ["app/jobs.py"],
    "query": "rotate",
    "term": "rotate",
    "symbol": "rotate",
    "request": "rotate",
    "fingerprint": "app/jobs.py:6",
    "fingerprints": ["app/jobs.py:6"],
    "reason": "Constant",
    "ops": [{"tool": "finding_ack", "args": {"fingerprint": "app/jobs.py:6", "reason": "x"}}],
    "freshnessPolicy": "require_fresh",
}
OUTSIDE = {"filePath": "../x.py", "files": ["/x.py"], "focusFiles": ["app/../../x.py"]}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("tools"))
    with_jobs(project)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REEF_HOME", str(project.home))
        yield Workspace(project.root)


def arguments_of(name):
    fields = msgspec.structs.fields(registry.TOOLS[name].arguments)
    given = {f.encode_name: VALUES[f.encode_name] for f in fields if f.encode_name in VALUES}
    if "filePath" in given:
        given.pop("fingerprint", None)  # they are alternatives
    return given


@pytest.mark.parametrize("name", [tool.name for tool in registry.TOOLS.values() if tool.read_only])
def test_a_reader_writes_nothing_into_the_project_and_makes_no_ack(workspace, name):
    before = sorted(workspace.root.rglob("*"))
    assert isinstance(registry.call(workspace, name, arguments_of(name)), dict)
    assert sorted(workspace.root.rglob("*")) == before
    assert workspace.snapshot().view().acks == []


@pytest.mark.parametrize("name", registry.TOOLS)
def test_unknown_arguments_and_outside_paths_are_refused(workspace, name):
    sound = arguments_of(name)
    with pytest.raises(ReefError, match="unknown field `by`"):
        registry.call(workspace, name, sound | {"by": "A person"})
    for key in sound.keys() & OUTSIDE.keys():
        with pytest.raises(ReefError, match="outside the workspace"):
            registry.call(workspace, name, sound | {key: OUTSIDE[key]})


def test_a_checked_file_does_not_vouch_for_another(project):
    with_jobs(project)
    assert call(project, "verification_state", files=["app"])["status"] == "fresh"
    state = call(project, "verification_state", files=["app/jobs.py", "app/job.py"])
    assert (state["status"], state["uncheckedFiles"]) == ("unknown", ["app/job.py"])


def test_an_empty_list_after_a_slip_says_so(project):
    with_jobs(project)
    assert "no file app/job.py" in call(project, "file_findings", filePath="app/job.py")["notice"]
    assert "`ruf`" in call(project, "project_findings", source="ruf")["notice"]
