"""Whatever a user can type has to be in the manual."""

import re
import typing
from pathlib import Path

import click
import msgspec
import pytest

from reef_lsp.cli.main import reef
from reef_lsp.settings import schema
from reef_lsp.tools.registry import TOOLS
from tests.project import analyzer_tables

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md"), *ROOT.glob("benchmarks/*/README.md")]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


MANUAL = "".join(page(file.name) for file in (ROOT / "docs").glob("*.md"))


def tables(kind):
    yield kind
    for field in msgspec.structs.fields(kind):
        for inner in (field.type, *typing.get_args(field.type)):
            if isinstance(inner, type) and issubclass(inner, msgspec.Struct):
                yield from tables(inner)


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
    assert [name for name in names if f"`{name}`" not in MANUAL] == []


@pytest.mark.parametrize("table", list(tables(schema.Settings)))
def test_every_setting_is_listed(table):
    keys = [field.encode_name for field in msgspec.structs.fields(table)]
    assert [key for key in keys if not re.search(rf"[`\[.]{key}[`\].]", MANUAL)] == []


@pytest.mark.parametrize("file", PAGES, ids=lambda file: str(file.relative_to(ROOT)))
def test_no_link_is_broken(file):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", file.read_text(encoding="utf-8"))
    assert [target for target in targets if not (file.parent / target).exists()] == []


def test_the_tables_of_analyzers_are_current():
    assert page("analyzers.md") == analyzer_tables.current(), "run analyzer_tables.py"
