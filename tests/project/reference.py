"""Writes the generated parts of docs/reference/. Run it as `python -m tests.project.reference`."""

import re
from itertools import chain

import click
import msgspec

from reef_lsp.cli.main import GROUPS, reef
from reef_lsp.tools.registry import TOOLS
from tests.project import analyzer_tables

FOLDER = analyzer_tables.ROOT / "docs/reference"
SHARED_ARGUMENTS = ("limit", "cursor", "freshnessPolicy")


def first_sentence(text):
    return re.split(r"(?<=\.) (?=[A-Z`])", " ".join(text.split()))[0]


def option_name(option):
    choices = getattr(option.type, "choices", ())
    name, *short = sorted(option.opts, key=len, reverse=True)
    return f"`{name} {'|'.join(choices)}".strip() + "`" + "".join(f" (`{it}`)" for it in short)


def command_entries(name, command):
    pieces = command.collect_usage_pieces(click.Context(command))[1:]
    options = [it for it in command.params if isinstance(it, click.Option) and not it.hidden]
    entry = f"- **`{' '.join(['reef', name, *pieces])}`**: {first_sentence(command.help)}"
    yield entry + f"\n  Takes {', '.join(map(option_name, options))}." * bool(options)
    for inner_name, inner in getattr(command, "commands", {}).items():
        yield from command_entries(f"{name} {inner_name}", inner)


def commands():
    parts = []
    for title, names in GROUPS.items():
        entries = (command_entries(name, reef.get_command(None, name)) for name in names)
        parts += f"## {title}", "\n".join(chain.from_iterable(entries))
    return "\n\n".join(parts) + "\n"


def tools():
    def entry(tool):
        arguments = ", ".join(
            f"`{field.encode_name}`" + "?" * (not field.required)
            for field in sorted(
                msgspec.structs.fields(tool.arguments), key=lambda f: not f.required
            )
            if field.encode_name not in SHARED_ARGUMENTS
        )
        writes = "" if tool.read_only else " Not read-only."
        return f"- **`{tool.name}`**({arguments}): {tool.description}{writes}\n"

    return "".join(map(entry, TOOLS.values()))


PARTS = {
    "commands.md": [commands],
    "tools.md": [tools],
    "analyzers.md": [analyzer_tables.detection, analyzer_tables.notes],
}


def current(name):
    """The page, with what stands between each pair of markers made anew."""
    text = (FOLDER / name).read_text(encoding="utf-8")
    for part in PARTS[name]:
        start = f"<!-- generated: {part.__name__} -->\n"
        before, rest = text.split(start)
        text = f"{before}{start}\n{part()}\n{rest[rest.index('<!-- end -->') :]}"
    return text


if __name__ == "__main__":
    for page in PARTS:
        (FOLDER / page).write_text(current(page), encoding="utf-8")
