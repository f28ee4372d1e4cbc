"""An export of a JavaScript or TypeScript module that nothing imports.

A use in a test counts, and one in its own module does not. Types, generated files, entry points and
all that those pass on are never flagged.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from reef_lsp.index.project.boundaries import SCRIPT_LANGUAGES
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.project.naming import generated_pattern, is_test
from reef_lsp.model.errors import counted
from reef_lsp.model.report import Severity, Tag
from reef_lsp.rules.builtin.definitions import TYPES, Definitions
from reef_lsp.rules.builtin.rule import Hit, Rule

# A framework or a package's users load these by their names.
_ENTRY = re.compile(
    r"(^|/)(index|main|mod|cli|server|worker|handler|middleware|proxy|instrumentation|root|\+[\w.]+"
    r"|[^/]+\.config|[^/]+\.d|entry\.\w+)\.[cm]?[jt]sx?$|(^|/)pages/"
    r"|(^|/)app/(.*/)?(page|layout|route|loading|error|global-error|not-found|template|default"
    r"|sitemap|robots|manifest|[\w-]*icon|[\w-]+-image)\.[jt]sx?$|(^|/)app/routes/"
)
# Signs of components whose imports Reef does not read, so that it cannot know what they use.
_UNREAD = re.compile(r".*\.(vue|svelte|astro)|(vue|nuxt|svelte|astro|@sveltejs)([/:].*)?")
_ALL = "*"


def _find(project: ProjectFacts) -> Iterator[Hit]:
    scripts = {p: f for p, f in project.files.items() if f.language in SCRIPT_LANGUAGES}
    if any(_UNREAD.fullmatch(one.module) for facts in scripts.values() for one in facts.imports):
        return
    importers: dict[str, set[str]] = defaultdict(set)
    for path in scripts:
        for _, targets in project.links(path):
            for target in () if is_test(path) else targets:
                importers[target].add(path)
    # What nothing imports is loaded some other way, for all that Reef can tell.
    entries = {path for path in scripts if not importers[path] or _ENTRY.search(path)}
    used, definitions = _used(project, set(scripts), entries), Definitions(project)
    for path, facts in scripts.items():
        if _ALL in used[path] or facts.generated or generated_pattern(path) or is_test(path):
            continue
        for export in facts.exports:
            if export.name in used[path]:
                continue
            _, kind = definitions.of(path, export.name) or (path, export.kind)
            if kind not in TYPES:
                name = "The default export" if export.name == "default" else f"`{export.name}`"
                yield Hit(
                    path,
                    export.span,
                    f"{name} is never imported: this module is imported by "
                    f"{counted(len(importers[path]), 'file')}, only for other names",
                )


def _used(project: ProjectFacts, scripts: set[str], entries: set[str]) -> dict[str, set[str]]:
    """By module, the names that something may take from it."""
    by_stem: dict[str, list[str]] = defaultdict(list)
    for path in scripts:
        by_stem[_stem(path)].append(path)
    waiting = [(path, _ALL) for path in entries]
    passed_on: dict[str, list[str]] = defaultdict(list)
    for path in scripts:
        for one, resolved in project.links(path):
            # An alias that Reef could not resolve may mean any module of that name.
            targets = resolved or (by_stem[_stem(one.module)] if "/" in one.module else ())
            if (
                one.reexport
                and one.names == (_ALL,)
                and not _names_it(project, path, one.span.line)
            ):
                passed_on[path] += targets
            else:
                waiting += [(target, name) for target in targets for name in one.names]
    used: dict[str, set[str]] = defaultdict(set)
    while waiting:
        path, name = waiting.pop()
        if name not in used[path]:
            used[path].add(name)
            waiting += [(target, name) for target in passed_on[path]]
    return used


def _names_it(project: ProjectFacts, path: str, line: int) -> bool:
    """`export * as all from` hides which names are taken, unlike `export * from`."""
    return any(e.span.line == line and e.name != _ALL for e in project.files[path].exports)


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


UNUSED_EXPORT = Rule(
    "exports/unused",
    Severity.INFO,
    True,
    "A JavaScript or TypeScript module exports a value that nothing imports.",
    _find,
    (Tag.UNNECESSARY,),
)
