"""The analyzers that Reef knows, and which of them a workspace uses."""

from collections.abc import Collection
from pathlib import Path

from reef_lsp.analyzers.base import Analyzer, Setup
from reef_lsp.analyzers.ruff.adapter import Ruff
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.reading import SETTINGS_FILE, nearest
from reef_lsp.settings.schema import AnalyzerSettings, Settings
from reef_lsp.tree.snapshot import Snapshot

ADAPTERS: dict[str, type[Analyzer]] = {
    "ruff": Ruff,
}


def active_analyzers(
    snapshot: Snapshot,
    settings: Settings,
    *,
    trusted: bool,
    tools_root: Path,
    ran_before: Collection[str] = (),
) -> list[Analyzer]:
    """Those that the settings list, and those that the project's own files point to."""
    active = []
    for name in {**ADAPTERS, **settings.analyzers}:
        chosen = settings.analyzers.get(name)
        if name not in ADAPTERS:
            raise ReefError(f"{SETTINGS_FILE}: unknown analyzer `{name}`", nearest(name, ADAPTERS))
        if not (chosen.enabled if chosen else settings.detect):
            continue
        setup = Setup(name, snapshot, chosen or AnalyzerSettings(), trusted, tools_root)
        analyzer = ADAPTERS[name](setup)
        # Deleting the last Python file resolves its findings; it does not take ruff away.
        if chosen or analyzer.detected() or (name == "ruff" and name in ran_before):
            active.append(analyzer)
    return active
