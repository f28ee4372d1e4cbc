"""Release 0.1.0 put a finding in a cell on its whole line of JSON. It made this ack."""

import shutil

from tests.compatibility.stored import STORED

OLD = STORED.parent / "notebook-ack"


def test_it_still_holds_and_only_for_its_own_name(project):
    project.write("ruff.toml", '[lint]\nselect = ["F401"]\n')
    shutil.copy(OLD / "n.ipynb", project.root)
    shutil.copytree(OLD, project.root / ".reef/acks", ignore=shutil.ignore_patterns("*.ipynb"))
    project.check(expect=1)
    assert [f["message"].split("`")[1] for f in project.findings(status="open")] == ["os"]
