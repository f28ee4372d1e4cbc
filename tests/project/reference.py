"""Writes the generated parts of docs/reference/. Run it as `python -m tests.project.reference`."""

import click
import msgspec

from reef_lsp.cli.main import GROUPS, reef
from reef_lsp.tools.registry import TOOLS
from tests.project import analyzer_tables

FOLDER = analyzer_tables.ROOT / "docs/reference"
SHARED_ARGUMENTS = ("limit", "cursor", "freshnessPolicy")


def command_entry(name, command, explained):
    """`explained` has the options of earlier entries, which are then only named."""
    context = click.Context(command)
    usage = " ".join(["reef", name, *command.collect_usage_pieces(context)[1:]])
    new, repeated = [], []
    for option in command.params:
        if isinstance(option, click.Option) and (record := option.get_help_record(context)):
            if record in explained:
                repeated.append(f"`{max(option.opts, key=len)}`")
            else:
                new.append(f"- `{record[0]}`: {' '.join(record[1].split())}")
            explained.add(record)
    if repeated:
        new.append(f"- As above: {', '.join(repeated)}")
    parts = [f"### `{usage}`", " ".join(command.help.split()), "\n".join(new)]
    yield "\n\n".join(filter(None, parts))
    for inner_name, inner in getattr(command, "commands", {}).items():
        yield from command_entry(f"{name} {inner_name}", inner, explained)


def commands():
    parts, explained = [], set()
    for title, names in GROUPS.items():
        parts.append(f"## {title}")
        for name in names:
            parts += command_entry(name, reef.get_command(None, name), explained)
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
