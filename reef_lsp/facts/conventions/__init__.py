"""What a project habitually does, counted from its facts. Reads no file."""

from reef_lsp.model.convention import Convention
from reef_lsp.model.project import ProjectFacts


def infer(project: ProjectFacts) -> list[Convention]:
    return []
