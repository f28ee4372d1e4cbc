"""Plans that people and models write, and the merge of two patches to one file."""

import json
import random

import pytest

from reef_lsp.agents.fleet.combining import merged
from reef_lsp.agents.fleet.folder import read_fleet
from reef_lsp.agents.fleet.plan import read_plan
from reef_lsp.model.errors import ReefError
from tests.agents.fleet.fleets import fleet, out, plan, verdicts, with_unused_imports
from tests.agents.workers.loopback import Loopback, Turn

PLAN = """\
task = "Tidy the café"
[[subtasks]]
id = "late"
depends-on = ["early"]
contract.commands = ["true"]
[[subtasks]]
id = "early"
codes = ["F401"]
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_plan_reads_the_same_however_it_was_saved(tmp_path, encoding):
    file = tmp_path / "plan.toml"
    file.write_bytes(PLAN.replace("\n", "\r\n").encode(encoding))
    read = read_plan(file)
    assert (read.task, [step.id for step in read.steps]) == ("Tidy the café", ["early", "late"])


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('codes = ["F401"]', 'after = ["late"]', "cycle: (late|early) -> "),
        ('["early"]', '["late"]', "cycle: late -> late"),
        ('["early"]', '["erly"]', "Did you mean `early`"),
        ("depends-on", "depends_on", r"unknown key `subtasks\[0\].depends_on`\s+Did you mean"),
        ("contract.commands", "contract.command", "unknown key"),
        ('["true"]', '["a && b"]', "without a shell"),
        ('id = "late"', 'id = "../late"', "letters, digits"),
        ('id = "late"', "", "missing"),
        ('id = "late"', 'id = "EARLY"', "two subtasks"),
        ('["F401"]', '"F401"', "bad value"),
        ("task =", "task", "not valid TOML"),
        (PLAN, "", "no subtasks"),
        (PLAN, '{"subtasks": [1]}', "must be a table"),
        (PLAN, '{"subtasks": [], "subtasks": []}', "twice"),
    ],
    ids=range(14),
)
def test_a_mistake_in_a_plan_is_named(tmp_path, old, new, said):
    (tmp_path / "plan").write_text(PLAN.replace(old, new), encoding="utf-8")
    with pytest.raises(ReefError, match=said):
        read_plan(tmp_path / "plan")


@pytest.mark.parametrize("wrong", [{"codes": ["F999"]}, {"paths": ["b.py"]}, {"worker": "nobody"}])
def test_a_plan_that_cannot_run_starts_nothing(project, wrong):
    with_unused_imports(project, "a.py")
    fleet(project, plan(project, {"id": "a", "codes": ["F401"]}, {"id": "b", **wrong}), expect=2)
    assert not out(project).exists()


@pytest.fixture
def planner(project):
    server = Loopback()
    with_unused_imports(project, "a.py", "b.py")
    project.env = {k: v for k, v in project.env.items() if not k.lower().endswith("_proxy")}
    project.settings(
        f'[workers.m]\nprovider = "openai"\nmodel = "m"\nbase-url = "{server.url}/v1"\n'
        'api-key-env = ""'
    )
    yield server
    server.close()


def test_a_model_writes_a_plan_and_may_correct_it_once(project, planner):
    written = json.dumps({"subtasks": [{"id": "only-a", "task": "Tidy", "paths": ["a.py"]}]})
    planner.script += [Turn(text="Certainly!"), Turn(text=f"Here:\n```json\n{written}\n```")]
    fleet(project, "Tidy the first file", "--planner=m", expect=0)
    assert verdicts(project) == {"only-a": "accepted"}
    assert read_fleet(out(project)).usage.input_tokens == 200
    assert "b.py" in json.dumps(planner.requests[0]["body"])


@pytest.mark.parametrize(
    ("own", "whole"),
    [
        ({"worker-command": "touch ran"}, {}),
        ({"contract": {"commands": ["touch ran"]}}, {}),
        ({}, {"contract": {"commands": ["touch ran"]}}),
    ],
)
def test_a_models_plan_can_bring_no_command(project, planner, own, whole):
    written = json.dumps({"subtasks": [{"id": "a", "paths": ["a.py"], **own}], **whole})
    planner.script += [Turn(text=written)] * 2
    assert "a model may not set" in fleet(project, "Tidy", "--planner=m", expect=2).err
    assert not out(project).exists()


def test_a_merge_keeps_both_sides_or_gives_up():
    chance, base = random.Random(1), [b"line %d\n" % number for number in range(12)]

    def edited(edits):
        return b"".join(edits.get(number, line) for number, line in enumerate(base))

    for _ in range(300):
        one, other = chance.randrange(12), chance.randrange(12)
        ours = {one: chance.choice([b"", b"ours\n", b"ours\nmore\n"])}
        theirs = {other: b"theirs\n"}
        expected = edited(ours | theirs) if abs(one - other) > 1 else None
        assert merged(edited({}), edited(ours), edited(theirs)) == expected
