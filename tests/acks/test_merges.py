"""Branches that keep their acks and baseline in order merge, with no help from a merge driver."""

import json
import random

import pytest

from tests.support.samples import only, select

NAMES = [f"m{number}" for number in range(6)]


def source(name, *, imports=True, argument="x"):
    body = f"def {name}(x):\n    print({name!r})\n    return eval({argument})\n"
    return ("import os\n" if imports else "") + "\n" * 4 + body


@pytest.fixture
def team(project):
    """Each file has a baseline entry and an ack. The acks of the first three have lapsed."""
    select(project, "F401,S307")
    project.write(".git/info/attributes", "* merge=text\n")  # as on a host
    for name in NAMES:
        project.write(f"{name}.py", source(name))
    project.reef("baseline", "--code=F401", expect=0)
    project.ack("--code=S307", reason="A long reason. " * 200)
    for name in NAMES[:3]:
        project.write(f"{name}.py", source(name, argument="x, {}"))
    project.commit()
    return project


def work(project, chance, branch):
    """Returns the names whose import was fixed, and those whose ack was taken back."""
    project.git("switch", "--create", branch, "main")
    fixed = chance.sample(NAMES, chance.choice([1, 3, 6]))
    for name in fixed:
        project.edit(f"{name}.py", "import os\n", "")
    for name in chance.sample(NAMES[3:], 2):
        project.edit(f"{name}.py", f"def {name}(", f"def {name}_renamed(")
    project.write(f"{branch}.py", "import re\n")
    project.reef("baseline", "--code=F401", expect=0)
    project.reef("baseline", "--prune", expect=0)
    acks = {ack["path"][:-3]: ack["ackId"] for ack in project.acks()}
    renewed = [acks[name] for name in chance.sample(NAMES[:3], 2)]
    project.reef("acks", "renew", *renewed, *chance.choice([(), ("-m", branch)]), expect=0)
    project.reef("unack", acks[taken := chance.choice(NAMES[3:])], expect=0)
    project.reef("acks", "tidy", expect=0)
    project.commit()
    return set(fixed), {taken}


@pytest.mark.parametrize("seed", range(3))
def test_random_pairs_of_branches(team, seed):
    chance = random.Random(seed)
    one, two = work(team, chance, "one"), work(team, chance, "two")
    team.git("merge", "--no-edit", "one")
    team.reef("verify", expect=0)
    fixed, taken = one[0] | two[0], one[1] | two[1]
    for name in fixed:
        team.write(f"{name}.py", "import os\n" + team.read(f"{name}.py"))
    found = {(f["code"], f["subjectId"][:-3]) for f in team.check().findings if not f["lapsedAck"]}
    assert found == {("F401", name) for name in fixed} | {("S307", name) for name in taken}


def test_a_pruned_finding_can_be_baselined_again(team):
    team.edit("m0.py", "import os\n", "")
    team.reef("baseline", "--prune", expect=0)
    team.git("checkout", "m0.py")
    assert only(team.check().findings, code="F401")
    team.reef("baseline", expect=0)
    assert {finding["code"] for finding in team.check().findings} == {"S307"}


def test_rule_place_and_reason_come_first(project):
    select(project)
    project.write("a.py", source("f", imports=False))
    project.check()
    project.ack("a.py:6")
    lines = project.ack_files()[0].read_text().splitlines()
    top = json.loads("{" + "".join(lines[2:6]).rstrip(",") + "}")
    assert top == {"rule": "S307", "path": "a.py", "line": 6, "reason": "Reviewed"}
    assert len(lines) < 24
