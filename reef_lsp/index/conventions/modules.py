"""Which files belong to the client or the server, and which a program wrote."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from reef_lsp.index.conventions.tally import tally
from reef_lsp.index.conventions.values import Convention, Example
from reef_lsp.index.project.boundaries import (
    SCRIPT_LANGUAGES,
    Side,
    client_side,
    is_action,
    server_side,
)
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.project.naming import generated_pattern, is_test
from reef_lsp.model.errors import counted

_SIDES = {
    "client": 'Client code (marked by "use client", `client-only` or its name): {}.',
    "server-only": "Server-only code, which client code must not import: {}.",
    "server-action": 'Server actions ("use server"), which client code may call: {}.',
}


def boundaries(project: ProjectFacts) -> Iterator[Convention]:
    scripts = {
        path: facts
        for path, facts in sorted(project.files.items())
        if facts.language in SCRIPT_LANGUAGES and not is_test(path)
    }
    sides: dict[str, list[Example]] = defaultdict(list)
    has_boundary = False  # a program for Node alone imports `fs` too, and has none
    for path, facts in scripts.items():
        action = Side('starts with "use server"') if is_action(facts) else None
        found = (client_side(path, facts), server_side(path, facts), action)
        for name, side in zip(_SIDES, found, strict=True):
            if side:
                sides[name].append(Example(path, side.line, side.reason))
                has_boundary |= side.declared
                break
    if has_boundary:
        for name, places in sides.items():
            summary = _SIDES[name].format(counted(len(places), "file"))
            yield tally("runtime_boundary", name, summary, places, len(scripts))


def generated(project: ProjectFacts) -> Iterator[Convention]:
    written = Counter(
        path.rpartition("/")[0]
        for path, facts in project.files.items()
        if not facts.generated and not path.endswith("__init__.py")
    )
    groups: dict[str, list[Example]] = defaultdict(list)
    for path, facts in sorted(project.files.items()):
        pattern, folder = generated_pattern(path), path.rpartition("/")[0]
        if facts.generated and not pattern:
            pattern = f"{folder}/*" if folder and not written[folder] else path
        if pattern:
            groups[pattern].append(Example(path, 1, facts.generated or "its path says so"))
    for pattern, places in groups.items():
        files = counted(len(places), "file")
        summary = f"`{pattern}` is generated ({files}): change the generator's input instead."
        yield tally("generated_path", pattern, summary, places, len(project.files))
