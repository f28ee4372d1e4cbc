"""What releases stored, and how a test opens it."""

import json
import re
import shutil
from pathlib import Path

from reef_lsp.settings.home import state_folder

STORED = Path(__file__).resolve().parents[2] / "fixtures" / "stored"
RELEASES = sorted(STORED.glob("*/everything"))

_MACHINE_PATH = re.compile(rb"(?<![\w./])/(?:tmp|var|home|root|Users|opt|work|private)/[\w./-]*")


def restore(release, project, monkeypatch):
    """Puts the release's project and state where `project` has its own."""
    monkeypatch.setenv("REEF_HOME", str(project.home))
    state = state_folder(project.root)
    shutil.copytree(release / "project", project.root, dirs_exist_ok=True)
    shutil.copytree(release / "state", state)
    shutil.copytree(release / "checkpoints", project.home / "checkpoints" / state.name)


def answers(project, folder):
    """All that was stored, as Reef reads it without running an analyzer."""
    query = json.dumps({"freshnessPolicy": "allow_stale"})
    facts = project.reef("tool", "project_facts", query, expect=0).json["facts"]
    export = project.reef("evidence", "export", expect=0).json
    return {
        "findings": _only(project.findings(), "findingId code subjectId line createdAt identity"),
        "acks": _only(
            project.acks(), "ackId kind reason by byAgent at scope expires imported signed"
        ),
        "facts": _only(facts, "factId subjectId kind value"),
        "chain": [link["hash"] for link in export["chain"]],
        "run": project.reef("replay", folder / "run", expect=0).out.splitlines(),
        "fleet": project.reef("replay", folder / "fleet", expect=0).out.splitlines(),
    }


def machine_paths_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {
        (file.name, found) for file in files for found in _MACHINE_PATH.findall(file.read_bytes())
    }


def _only(rows, keys):
    return [{key: row[key] for key in keys.split()} for row in rows]
