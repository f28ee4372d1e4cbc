"""Whatever a user can type has to be in the manual."""

import re
from pathlib import Path

import click
import msgspec
import pytest

from reef_lsp.cli.main import reef
from reef_lsp.settings import schema
from reef_lsp.tools.registry import TOOLS

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md"), *ROOT.glob("benchmarks/*/README.md")]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def commands(group, prefix):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield f"{prefix} {name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix} {name}")


@pytest.mark.parametrize(
    ("name", "command"), list(commands(reef, "reef")), ids=lambda x: str(x)[:24]
)
def test_every_command_and_option_is_listed(name, command):
    rows = "".join(line for line in page("cli.md").splitlines() if line.startswith(f"| `{name}"))
    assert rows
    options = [max(p.opts, key=len) for p in command.params if isinstance(p, click.Option)]
    assert [option for option in options if option not in rows] == []


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_every_tool_and_argument_is_listed(tool):
    names = [tool.name, *(field.encode_name for field in msgspec.structs.fields(tool.arguments))]
    assert [name for name in names if f"`{name}`" not in page("tools.md")] == []


@pytest.mark.parametrize(
    "table", [schema.Settings, schema.AnalyzerSettings, schema.AckSettings, schema.Policy]
)
def test_every_setting_is_listed(table):
    keys = [field.encode_name for field in msgspec.structs.fields(table)]
    assert [key for key in keys if not re.search(rf"[`\[.]{key}[`\].]", page("settings.md"))] == []


@pytest.mark.parametrize("file", PAGES, ids=lambda file: str(file.relative_to(ROOT)))
def test_no_link_is_broken(file):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", file.read_text(encoding="utf-8"))
    assert [target for target in targets if not (file.parent / target).exists()] == []
