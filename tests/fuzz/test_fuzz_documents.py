"""What people write by hand gives a value or a clear error, however it is spoiled."""

import json

import pytest
import yaml

from reef_lsp.agents.contract import read_contract
from reef_lsp.agents.fleet.plan import read_plan
from reef_lsp.files.listing import patterns
from reef_lsp.model.decoding import decode
from reef_lsp.model.errors import ReefError
from reef_lsp.rules.packs.format import rules_in
from tests.fuzz.mangling import as_json, as_toml, mangled, spoiled

SETTINGS = {
    "detect": False,
    "exclude": ["vendor/**"],
    "analyzers": {
        "ruff": {"args": ["--select", "S307"], "timeout": 60, "inputs": ["*.cfg"]},
        "mypy": {"executable": "tools/mypy", "args": ["--config-file=mypy.ini"]},
        "house": {
            "command": ["./lint.sh", "{files}"],
            "format": "lines",
            "pattern": r"(?P<path>.+):(?P<line>\d+)",
            "files": ["**/*.py"],
            "ok-exit-codes": [0, 1],
        },
        "rules": {"files": ["*.py"]},
    },
    "acks": {"scope": {"S*": "function"}, "renamed": {"ruff:S307": "S308"}, "allow-agents": True},
    "policy": {"forbid": ["S6*"], "must-expire": ["ruff:S3*"], "max-days": 90},
}
CONTRACT = {"allowed-paths": ["app/**"], "commands": ["pytest -q", ["make", "x"]], "timeout": 60}
PLAN = {
    "task": "Tidy up",
    "contract": CONTRACT,
    "subtasks": [
        {"id": "a", "task": "One", "codes": ["S602"], "paths": ["app/*"], "worker": "autofix"},
        {"id": "b", "depends-on": ["a"], "worker-command": "true", "contract": CONTRACT},
        {"id": "c", "after": ["a", "b"], "findings": ["find_0123"]},
    ],
}
RULE = {
    "id": "no-eval",
    "language": "python",
    "severity": "error",
    "message": "Do not evaluate $CODE",
    "files": ["**/*.py"],
    "ignores": ["tests/**"],
    "utils": {"body": {"kind": "function_definition"}},
    "rule": {"pattern": "eval($CODE)", "inside": {"matches": "body", "stopBy": "end"}},
    "constraints": {"CODE": {"regex": "^[a-z]"}},
    "fix": "literal_eval($CODE)",
}
APP = "def f(text):\n    return eval(text)\n"


def test_settings(project, command, fuzz):
    project.write("app.py", APP)
    project.write("ruff.toml", 'lint.select = ["S307"]\n')
    command("check")
    command("ack", "app.py:2", "--reason", "Reviewed", "--expires", "30d")

    def attempt(chance):
        project.write(".reef/config.toml", spoiled(SETTINGS, chance, as_toml))
        result = command("findings", "--format=json", "--status=all")  # it runs no command
        assert result.code == 0 or "config.toml" in result.err, result.err
        return result.code

    fuzz(attempt, 100)


@pytest.mark.parametrize("write", [as_toml, as_json])
def test_contracts(tmp_path, fuzz, write):
    def attempt(chance):
        (tmp_path / "contract").write_bytes(spoiled(CONTRACT, chance, write))
        contract = read_contract(tmp_path / "contract")
        json.dumps([contract.allowed_paths, contract.commands], ensure_ascii=False).encode()
        return patterns(contract.allowed_paths).match_file("app/jobs.py")

    fuzz(attempt, 160)


@pytest.mark.parametrize("text", ["", "# nothing\n", "{}"])
def test_an_empty_contract_is_not_one_that_allows_anything(tmp_path, text):
    (tmp_path / "contract").write_text(text)
    with pytest.raises(ReefError, match="is empty"):
        read_contract(tmp_path / "contract")


@pytest.mark.parametrize("write", [as_toml, as_json])
def test_plans(tmp_path, fuzz, write):
    def attempt(chance):
        (tmp_path / "plan").write_bytes(spoiled(PLAN, chance, write))
        seen = set()
        for step in read_plan(tmp_path / "plan").steps:
            assert seen >= {*step.depends_on, *step.after}
            assert (tmp_path / step.id).parent == tmp_path
            seen.add(step.id)
        return len(seen)

    fuzz(attempt, 160)


def test_rule_packs(fuzz):
    text = yaml.safe_dump(RULE).encode()

    def attempt(chance):
        data = spoiled(RULE, chance) if chance.random() < 0.6 else mangled(text, chance)
        return len(list(rules_in("team.yml", decode(data))))

    fuzz(attempt, 160)


def test_rule_packs_at_work(project, command, fuzz):
    project.settings("detect = false\n")
    project.write("app.py", APP)

    def attempt(chance):
        project.write(".reef/rules/team.yml", spoiled(RULE, chance))
        result = command("check", "--format=json")
        source = result.sources["rules"]
        assert result.code != 2 or "team.yml" in source["detail"], source
        return result.code

    fuzz(attempt, 10)
