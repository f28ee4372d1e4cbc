"""A program written against a release keeps working: names may be added, and never taken away.

`surface.txt` has a line for each. REEF_TEST_PIN=1 adds the new ones to it.
"""

import inspect
import json
import os
from pathlib import Path
from unittest.mock import Mock

import click
import msgspec
import pytest

from reef_lsp import evidence
from reef_lsp.cli.main import reef
from reef_lsp.lsp.requests.execute_command import COMMANDS
from reef_lsp.lsp.server import HANDLERS
from reef_lsp.settings.schema import Settings
from reef_lsp.tools.registry import TOOLS
from reef_lsp.web.app import create_app
from tests.compatibility.stored import RELEASES, restore

PINNED = Path(__file__).with_name("surface.txt")
REQUIRED = " is required"
_JSON_COMMANDS = ("check", "findings --status=all", "status", "acks", "index", "adopt --dry-run")
_FILE = {"filePath": "app/jobs.py"}
_CALLS = {
    **dict.fromkeys(("file_findings", "file_facts", "reef_inspect", "evidence_confidence"), _FILE),
    **{name: {"query": "start"} for name in ("reef_scout", "live_text_search")},
    **{name: {"files": ["app/jobs.py"]} for name in ("reef_instructions", "working_tree_overlay")},
    "context_packet": {"request": "start a job"},
    "cross_search": {"term": "start"},
    "tool_batch": {"ops": [{"label": "status", "tool": "project_index_status", "args": {}}]},
    "finding_ack": {"fingerprint": "app/spare.py:1", "reason": "Reviewed"},
    "finding_ack_batch": {"fingerprints": ["deploy.yml:1"], "reason": "Reviewed"},
}


def commands(group, prefix):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield f"{prefix} {name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix} {name}")


def member(owner, name, is_required=False):
    return [f"{owner}: {name}", *([f"{owner}: {name}{REQUIRED}"] if is_required else [])]


def of_commands():
    for name, command in [("reef", reef), *commands(reef, "reef")]:
        yield name
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        for each in command.params:
            is_option = each not in arguments
            for word in each.opts if is_option else [f"argument {arguments.index(each) + 1}"]:
                yield from member(name, word, each.required)
                choices = getattr(each.type, "choices", ())
                yield from (f"{name}: {word} {getattr(c, 'value', c)}" for c in choices)


def of_type(owner, kind, path=""):
    for field in getattr(kind, "fields", ()):
        name = f"{path}.{field.encode_name}".lstrip(".")
        yield from member(owner, name, field.required and not path)
        yield from of_type(owner, field.type, name)
    values = [*getattr(kind, "values", ())]
    values += [each.value for each in kind.cls] if type(kind).__name__ == "EnumType" else []
    yield from (f"{owner}: {path} = {value}" for value in values)
    inner = [getattr(kind, name, None) for name in ("type", "item_type", "value_type")]
    for each in filter(None, [*inner, *getattr(kind, "types", ())]):
        yield from of_type(owner, each, path)


def of_function(owner, function):
    yield owner
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        yield from member(owner, each.name, each.default is each.empty)
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{owner}: {each.name} is argument {place + 1}"


def of_python():
    for name in evidence.__all__:
        value, owner = getattr(evidence, name), f"reef_lsp.evidence.{name}"
        is_error = inspect.isclass(value) and issubclass(value, Exception)
        yield from [owner] if is_error else of_function(owner, value)
        for attribute, each in vars(value).items() if inspect.isclass(value) else ():
            if not attribute.startswith("_"):
                place = f"{owner}.{attribute}"
                yield from of_function(place, each) if inspect.isfunction(each) else [place]


def of_servers():
    yield from (f"lsp {method}" for method in HANDLERS)
    for name, function in COMMANDS.items():
        yield f"lsp {name}"
        _, *parameters = inspect.signature(function).parameters.values()
        for place, each in enumerate(parameters, 1):
            yield from member(f"lsp {name}", f"argument {place}", each.default is each.empty)
    for route in create_app(Mock(), Mock()).routes:
        if not route.path.startswith(("/api/", "/static")):  # those are the page's own
            yield from (f"http {method} {route.path}" for method in route.methods - {"HEAD"})


def of_json(owner, value, path=""):
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield f"{owner}: {path}.{key}"
        yield from of_json(owner, inner, f"{path}.{key}")
    for inner in value if isinstance(value, list) else ():
        yield from of_json(owner, inner, f"{path}[]")


def of_output(project):
    for command in _JSON_COMMANDS:
        words = command.split()
        yield from of_json(f"json of {words[0]}", project.reef(*words, "--format=json").json)
    for name in sorted(TOOLS, key=lambda name: not TOOLS[name].read_only):
        result = project.reef("tool", name, json.dumps(_CALLS.get(name, {})))
        yield from of_json(f"json of {name}", result.json) if result.code == 0 else ()


def faults(pinned, now):
    gone = [line for line in pinned - now if not line.endswith(REQUIRED)]
    new = (line for line in now - pinned if line.endswith(REQUIRED))
    return sorted([*gone, *(line for line in new if line.partition(": ")[0] in pinned)])


def test_nothing_public_is_removed_renamed_or_newly_required(project, monkeypatch):
    restore(RELEASES[0], project, monkeypatch)
    now = {*of_commands(), *of_servers(), *of_python(), *of_output(project)}
    now |= {"settings", *of_type("settings", msgspec.inspect.type_info(Settings))}
    for name, tool in TOOLS.items():
        now |= {f"tool {name}", *of_type(f"tool {name}", msgspec.inspect.type_info(tool.arguments))}
    pinned = set(PINNED.read_text(encoding="utf-8").splitlines())

    assert faults(pinned, now) == []

    if os.environ.get("REEF_TEST_PIN"):
        PINNED.write_text("".join(f"{line}\n" for line in sorted(now)), encoding="utf-8")
    assert pinned, "nothing is pinned"


@pytest.mark.parametrize(
    ("now", "is_fine"),
    [
        (["f", "f: a", "f: b", "g", *member("g", "c", True)], True),
        (["f", "f: b"], False),
        (["f", "f: a", *member("f", "b", True)], False),
    ],
)
def test_only_additions_pass(now, is_fine):
    assert (not faults({"f", *member("f", "a", True)}, set(now))) is is_fine
