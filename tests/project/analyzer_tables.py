"""What the reference says of each analyzer, from its definition."""

import re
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
    names = []
    for file in config_files(it):
        # Many differ only in their ending.
        stem = file.name.rpartition(".")[0]
        alike = [f for f in config_files(it) if stem and f.name.rpartition(".")[0] == stem]
        name = f"`{stem}.*`" if len(alike) > 2 else f"`{file.name}`"
        part = f"`[{file.section}]` in " if file.section else "its part of " * bool(file.contains)
        names.append(part + name)
    return ", ".join(dict.fromkeys(names))


def tested_versions(name, it):
    """Those that .ci/analyzers.txt installs, or Reef's own environment."""
    pins = re.findall(rf'"({name}==[\d.]+)"', (ROOT / "pyproject.toml").read_text())
    for line in (ROOT / ".ci/analyzers.txt").read_text().splitlines():
        if line[:1].isalpha():
            registry, programs, package, *_ = line.split()
            if it.command[0] in re.split("[,=]", programs):
                pins.append("Debian's" if registry == "debian" else package)
    versions = {re.sub(r".*[=@](\d+(?:\.\d+)*).*", r"\1", pin) for pin in pins}
    working = (v for v in versions if not numbers(v) or numbers(v) >= numbers(it.min_version))
    return ", ".join(sorted(working, key=numbers, reverse=True))


def numbers(version):
    return [int(number) for number in re.findall(r"\d+", version)]


def detection():
    header = ("Source", "For", "Detected from", "Oldest version", "Scope", "Unsaved text")
    rows = [
        (
            f"`{name}`",
            ", ".join(it.languages) or "any file",
            detected_from(it),
            it.min_version,
            it.scope,
            "yes" * bool(it.stdin),
        )
        for name, it in ANALYZERS.items()
    ]
    return table(header, rows)


def notes():
    def entry(name, it):
        versions = tested_versions(name, it)
        tested = f" (tested with {versions})" * bool(versions)
        return f"- **{name}**{tested}. {' '.join(it.notes.split())}\n"

    return "".join(entry(name, it) for name, it in ANALYZERS.items())
