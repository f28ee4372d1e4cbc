"""A habit that a project's code shows, with the places that show it."""

from typing import Literal

from msgspec import Struct

ConventionKind = Literal[
    "auth_guard", "runtime_boundary", "route_pattern", "generated_path", "schema_usage"
]


class Example(Struct, frozen=True, gc=False):
    path: str
    line: int
    detail: str  # what stands there


class Convention(Struct, frozen=True):
    kind: ConventionKind
    name: str
    summary: str
    count: int  # of the places that follow it
    out_of: int  # of the places that could
    evidence: tuple[Example, ...]  # the first few that do
    paths: tuple[str, ...] = ()  # every file that does
