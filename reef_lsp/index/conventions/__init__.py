"""What a project habitually does, counted from its facts. Reads no file."""

from reef_lsp.index.conventions import modules, routes, tables
from reef_lsp.index.conventions.values import Convention
from reef_lsp.index.project.facts import ProjectFacts

_KINDS = (routes.guards, modules.boundaries, routes.patterns, modules.generated, tables.usage)


def infer(project: ProjectFacts) -> list[Convention]:
    """Kind by kind, and within a kind the commonest first."""
    return [
        convention
        for kind in _KINDS
        for convention in sorted(kind(project), key=lambda found: (-found.count, found.name))
    ]
