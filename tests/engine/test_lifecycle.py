import os

import pytest

from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.errors import ReefError
from tests.support.samples import ingest, only, select, with_jobs


def state(project, code):
    finding = only(project.findings(), code=code)
    return finding["status"], finding["freshness"]


def source_state(project):
    return project.reef("status", "--format=json", expect=0).sources["ruff"]["state"]


def runs(project):
    records = project.reef("evidence", "export").json["evidence"]
    return [record["content"]["files"] for record in records if record["kind"] == "run"]


def test_open_stale_resolved_and_back_with_one_identity(project):
    with_jobs(project)
    first = only(project.findings(), code="S101")
    assert state(project, "S101") == ("open", "fresh_indexed")

    project.edit("app/jobs.py", "import subprocess\n", "# One\n# Two\nimport subprocess\n")
    assert state(project, "S101") == ("stale", "stale")
    assert only(project.findings(), code="S101")["line"] == 15
    assert source_state(project) == "stale"

    project.edit("app/jobs.py", 'assert text, "empty"', "pass")
    assert state(project, "S101") == ("stale", "stale")
    project.check()
    assert state(project, "S101") == ("resolved", "contradicted")

    project.edit("app/jobs.py", "pass", 'assert text, "empty"')
    back = only(project.check().findings, code="S101")
    assert (back["findingId"], back["createdAt"]) == (first["findingId"], first["createdAt"])


def test_a_finding_keeps_its_id_through_a_move_a_rename_an_edit_and_a_branch_switch(project):
    with_jobs(project)
    project.commit()
    ids = [f["findingId"] for f in project.findings()]
    project.git("switch", "--create", "other")
    project.git("mv", "app/jobs.py", "app/work.py")
    project.edit("app/work.py", "def parse", "def read")
    assert [f["findingId"] for f in project.check().findings] == ids
    project.edit("app/work.py", "assert text,", "assert text[0],")
    assert [f["findingId"] for f in project.check().findings] == ids
    project.commit()
    project.git("switch", "main")
    assert [f["findingId"] for f in project.check().findings] == ids


def test_a_deleted_file_resolves_its_findings_as_history(project):
    with_jobs(project)
    (project.root / "app/jobs.py").unlink()
    assert state(project, "S101") == ("resolved", "historical")
    project.write("other.py", "x = 1\n")  # or nothing would be checked
    project.check(expect=0)
    assert state(project, "S101") == ("resolved", "historical")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".reef/config.toml", 'exclude = ["app/**"]'),
        (".reef/config.toml", "analyzers.ruff.enabled = false"),
        ("ruff.toml", 'exclude = ["app"]'),
        (".gitignore", "app/"),
    ],
)
def test_leaving_a_file_out_does_not_resolve_its_findings(project, path, text):
    with_jobs(project)
    project.write(path, text)
    assert project.check().findings == []
    assert state(project, "S101") == ("stale", "historical")


def test_an_ack_keeps_holding_while_its_file_is_edited_elsewhere(project):
    with_jobs(project)
    project.ack("app/jobs.py:6", "app/jobs.py:13")
    project.edit("app/jobs.py", 'assert text, "empty"', "assert (\n        text\n    ), 'empty'")
    assert state(project, "S101") == state(project, "S602") == ("suppressed", "stale")
    project.edit("app/jobs.py", "'empty'", "'blank'")
    project.edit("app/jobs.py", '"ls"', "input()")
    assert state(project, "S101") == state(project, "S602") == ("stale", "stale")


def test_an_import_with_nothing_to_tie_it_to_the_file_is_unknown(project):
    project.write("a.txt", "token\n")
    ingest(project, ("a.txt", "token"))
    assert state(project, "R1") == ("open", "unknown")


def test_every_check_runs_on_every_file(project):
    for name in "abc":
        project.write(f"{name}.py", "import os\n")
    assert source_state(project) == "never_run"
    project.check()
    project.check()
    project.write("b.py", "import sys\n")
    project.check()
    project.write("d.py", "")
    assert source_state(project) == "stale"
    project.check()
    assert runs(project) == [3, 3, 3, 4]


def test_a_check_of_one_file_says_nothing_of_the_others(project):
    project.write("a.py", "")
    project.write("b.py", "import os\n")
    project.check("a.py", expect=0)
    assert source_state(project) == "stale"


def test_a_changed_configuration_makes_results_stale(project):
    with_jobs(project)
    select(project, "S602")
    assert state(project, "S602") == ("stale", "stale")
    assert [f["code"] for f in project.check().findings] == ["S602"]


def test_an_edit_of_the_same_size_with_its_mtime_put_back_is_seen(project):
    file = project.write("a.py", "x = 123456\n")
    project.check(expect=0)
    before = file.stat()
    project.write("a.py", "import abc\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    project.check(expect=1)


def test_a_failed_run_resolves_nothing(project):
    with_jobs(project)
    project.write("ruff.toml", "select = 5")
    result = project.check(expect=2)
    assert "ruff did not check this project" in result.err
    assert [f["status"] for f in result.findings] == ["stale", "stale"]
    assert source_state(project) == "failed"
    select(project)
    assert project.check(expect=1).sources["ruff"]["state"] == "fresh"


class TestBuffers:
    @pytest.fixture
    def workspace(self, project, monkeypatch):
        monkeypatch.setenv("REEF_HOME", str(project.home))
        with_jobs(project)
        return Workspace(project.root)

    def shown(self, workspace):
        return [
            (f.report.code, f.line, f.status, f.freshness)
            for f in workspace.snapshot().view().findings
        ]

    def test_results_are_live_only_for_the_text_that_was_checked(self, project, workspace):
        text, records = project.read("app/jobs.py"), workspace.store.chain.length()
        workspace.set_buffer("app/jobs.py", f"import os\n{text}")
        workspace.run_buffer("app/jobs.py")
        assert self.shown(workspace) == [
            ("F401", 1, "open", "live"),
            ("S602", 7, "open", "live"),
            ("S101", 14, "open", "live"),
        ]
        workspace.set_buffer("app/jobs.py", f"\nimport os\n{text}")
        assert self.shown(workspace)[0] == ("F401", 2, "stale", "stale")
        assert workspace.snapshot().view().sources[0].state == "stale"
        assert workspace.store.chain.length() == records
        workspace.drop_buffer("app/jobs.py")
        assert self.shown(workspace)[0] == ("S602", 6, "open", "fresh_indexed")

    def test_half_typed_code_elsewhere_lapses_nothing(self, project, workspace):
        project.ack("app/jobs.py:6", "app/jobs.py:13")
        for typed in ("def f(", "x = [1,", 's = """', "if x", "class"):
            workspace.set_buffer("app/jobs.py", f"{typed}\n\n{project.read('app/jobs.py')}")
            workspace.run_buffer("app/jobs.py")
            acked = [row[:3] for row in self.shown(workspace) if row[0].startswith("S")]
            assert acked == [("S602", 8, "suppressed"), ("S101", 15, "suppressed")], typed

    def test_a_finding_can_be_acked_unsaved_and_keeps_its_id_when_saved(self, project, workspace):
        for text in ("import os\n", "import os as system\n"):
            workspace.set_buffer("new.py", text)
            workspace.run_buffer("new.py")
        (finding,) = workspace.snapshot().view(["new.py"]).findings
        workspace.set_buffer("new.py", "import sys\n")
        with pytest.raises(ReefError, match="has changed"):
            workspace.ack([finding.id], "Re-exported")
        workspace.set_buffer("new.py", text)
        workspace.ack([finding.id], "Re-exported")
        project.write("new.py", text)
        workspace.run()
        saved = only(project.findings(), code="F401")
        assert (saved["findingId"], saved["status"]) == (finding.id, "suppressed")


def test_a_clean_import_goes_stale_with_any_file_but_prose_and_logs(project):
    for name in ("Dockerfile", "README.md", "scan.sarif"):
        project.write(name, "")
    ingest(project)
    for name in ("README.md", "scan.sarif", "report.html"):
        project.write(name, "changed")
    project.check("--require=probe", expect=0)
    project.write("Dockerfile", "USER root\n")
    project.check("--require=probe", expect=2)
