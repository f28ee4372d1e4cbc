"""Acks, a baseline, tickets and a store that release 0.1.0 made for files that now have structure.

Each finding's rule says what covers it. Never make these fixtures again.
"""

import json
import shutil
from collections import Counter

import pytest

from reef_lsp.settings.home import state_folder
from tests.compatibility.stored import STORED
from tests.support.samples import only

OLD = STORED.parent / "algorithm-1"
FILES = 12


@pytest.fixture
def old(project):
    shutil.copytree(OLD / "project", project.root, dirs_exist_ok=True)
    project.commit()
    return project


def ingest(project):
    project.reef("ingest", OLD / "log.sarif", expect=0)


def open_rules(project):
    return Counter(finding["code"] for finding in project.check().findings)


def upgrade(project):
    project.reef("acks", "tidy", expect=0)
    project.reef("baseline", "--prune", expect=0)


@pytest.mark.parametrize("has_store", [True, False])
def test_all_holds_but_what_reviewed_nothing_also_after_the_upgrade(old, monkeypatch, has_store):
    monkeypatch.setenv("REEF_HOME", str(old.home))
    shutil.copytree(OLD / "state", state_folder(old.root)) if has_store else ingest(old)
    assert open_rules(old) == {"ticket": FILES, "nothing": 2}
    lapsed = [ack for ack in old.acks() if ack["state"] != "holding"]
    assert [ack["cause"] for ack in lapsed] == ["reviewed nothing"] * 2

    upgrade(old)
    formats = Counter(json.loads(f.read_text())["content"]["algorithm"] for f in old.ack_files())
    assert formats == {2: 2 * FILES, 1: 2}
    assert [line[0] for line in old.baseline_lines()] == ["["] * FILES
    assert not (old.root / ".reef/baseline/scan.jsonl").exists()
    old.reef("acks", "renew", *(ack["ackId"] for ack in lapsed), expect=0)
    ingest(old)
    assert open_rules(old) == {"ticket": FILES}
    old.reef("verify", expect=0)


def test_an_old_function_ack_watches_the_whole_file_until_it_is_upgraded(old):
    def states():
        ingest(old)
        return only(old.acks(), path="ci.yml", code="function")["state"]

    old.edit("ci.yml", "checkout@v4", "checkout@v5")
    assert states() == "lapsed"
    old.edit("ci.yml", "checkout@v5", "checkout@v4")
    assert states() == "holding"
    upgrade(old)
    old.edit("ci.yml", "checkout@v4", "checkout@v5")
    assert states() == "holding"


@pytest.mark.parametrize("has_findings", [True, False])
def test_old_tickets_redeem(old, has_findings):
    if has_findings:
        ingest(old)
    old.ack(*(OLD / "tickets.txt").read_text().split())
    ingest(old)
    assert open_rules(old) == {"nothing": 2}


def test_branches_that_both_upgrade_merge_and_bring_nothing_back(old):
    for branch, path in (("one", "app.toml"), ("two", "app.json")):
        old.git("switch", "--create", branch, "main")
        ingest(old)
        old.reef("unack", f"{path}:{2 if branch == 'one' else 3}:baseline", expect=0)
        upgrade(old)
        old.reef("unack", only(old.acks(), path=path, code="statement")["ackId"], expect=0)
        old.commit()
    old.git("merge", "--no-edit", "one")
    assert open_rules(old) == {"ticket": FILES, "nothing": 2, "baseline": 2, "statement": 2}
    upgrade(old)
    assert open_rules(old) == {"ticket": FILES, "nothing": 2, "baseline": 2, "statement": 2}
