"""The oldest store there is. `tests/compatibility` opens what each release stored."""

import shutil
from pathlib import Path

from reef_lsp.settings.home import state_folder

OLDEST = Path(__file__).resolve().parents[2] / "fixtures/stored/0.1.0"


def test_a_store_its_acks_and_its_baseline_open_whole(project, monkeypatch):
    monkeypatch.setenv("REEF_HOME", str(project.home))
    shutil.copytree(OLDEST / "project", project.root, dirs_exist_ok=True)
    shutil.copytree(OLDEST / "state", state_folder(project.root))

    assert "6 records" in project.reef("verify", expect=0).out
    remembered = {f["findingId"]: f["createdAt"] for f in project.findings()}
    project.check(expect=0)
    findings = project.findings()
    assert {f["findingId"]: f["createdAt"] for f in findings} == remembered
    assert [(f["code"], f["ack"]["kind"], f["ack"]["scope"]) for f in findings] == [
        ("F401", "baseline", "statement"),
        ("S602", "review", "function"),
        ("S101", "review", "statement"),
        ("R1", "review", "statement"),
    ]
