"""Say when pre-commit pins another version of an analyzer than the one that ran.

Every check imports this, so the YAML is only read when it has changed.
"""

import re
from collections.abc import Iterator, Sequence

from reef_lsp.engine.state import WorkspaceState
from reef_lsp.model.errors import ReefError
from reef_lsp.model.source import SourceStatus

FILE = ".pre-commit-config.yaml"

_Pins = dict[str, list[tuple[str, str]]]  # by source: each version, and the package with it


def other_pins(state: WorkspaceState, sources: Sequence[SourceStatus]) -> Iterator[ReefError]:
    pins = _pins(state)
    for status in sources:
        own = pins.get(status.name) if status.version and not status.source_key.imported else None
        if own and not any(_is_same(version, status.version) for version, _ in own):
            version, spec = own[0]
            yield ReefError(
                f"{status.name} {status.version} ran, and {FILE} pins {version}",
                f'Run `reef init`, or put "{spec}" in `packages` under [analyzers.{status.name}].',
            )


def _pins(state: WorkspaceState) -> _Pins:
    digest = state.tree.digest(FILE) if FILE in state.tree else None
    if digest is None:
        return {}
    pins = state.store.cached("pins", digest, _Pins)
    if pins is None:
        from reef_lsp.engine.setup.pre_commit import PreCommit

        pins = {}
        try:
            uses = PreCommit(state.tree.root).uses
        except ReefError:
            uses = []  # pre-commit will say so itself
        for use in uses:
            if use.version:
                pins.setdefault(use.source, []).append((use.version, use.packages[0]))
        state.store.cache("pins", digest, pins)
    return pins


def _is_same(one: str, other: str) -> bool:
    """A wrapper on PyPI may add a fourth number of its own."""
    first, second = ([*re.findall(r"\d+", version), "0", "0"][:3] for version in (one, other))
    return first == second
