"""What a built-in rule is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.model.report import Related, Severity, Span, Tag


class Hit(NamedTuple):
    path: str
    span: Span
    message: str
    related: tuple[Related, ...] = ()


@dataclass(frozen=True)
class Rule:
    code: str
    severity: Severity
    default: bool  # on unless the settings turn it off
    description: str
    find: Callable[[ProjectFacts], Iterable[Hit]]
    tags: tuple[Tag, ...] = ()
