"""What the reference says of each analyzer, from its definition."""

from pathlib import Path

from reef_lsp.analyzers.definition import shipped
from reef_lsp.analyzers.packages import config_files

ROOT = Path(__file__).resolve().parents[2]
ANALYZERS = {name: it for name, it in shipped().items() if it.command}


def table(header, rows):
    lines = [f"| {' | '.join(row)} |".replace("  ", " ") for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:], ""])


def detected_from(it):
    if it.detect == "files":
        return f"any {it.languages[0]} file"
    first, *others = config_files(it)
    shared = [f"`[{file.section}]`" for file in others if file.name == "pyproject.toml"]
    return ", ".join(["its part of " * bool(first.contains) + f"`{first.name}`", *shared[-1:]])


def detection():
    rows = [
        (
            f"[`{name}`](../../reef_lsp/analyzers/definitions/{name}.toml)",
            ", ".join(it.languages[:2]) or "any file",
            detected_from(it),
            it.min_version,
        )
        for name, it in ANALYZERS.items()
    ]
    unsaved = ", ".join(name for name, it in ANALYZERS.items() if it.stdin)
    header = ("Source", "Mainly for", "Detected from, for example", "Oldest version")
    return f"{table(header, rows)}\nIn an editor, these also check unsaved text: {unsaved}.\n"


def notes():
    noted = ((name, it.notes.split()) for name, it in ANALYZERS.items() if it.notes)
    return "".join(f"- **{name}**: {' '.join(words)}\n" for name, words in noted)
