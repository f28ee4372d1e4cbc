"""Test data is often broken on purpose, and a file that does not parse cannot be baselined."""

import re

from reef_lsp.engine.setup.settings_file import SettingsFile
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.model.run import Outcome

_FOLDER = re.compile(r"(?:^|/)(?:_*fixtures?_*|test[-_]?data|tests?/data)(?=/|$)")


def is_test_data(path: str) -> bool:
    return bool(_FOLDER.search(path))


def broken_test_data(state: WorkspaceState) -> dict[str, list[str]]:
    """By listed source. A broken file anywhere else is a fault, and stays in sight."""
    found: dict[str, list[str]] = {}
    for source in (each for each in state.local if each.name in state.settings.analyzers):
        # A type checker fails every file for the sake of one.
        is_alone = source.analyzer.definition.scope == "file"
        bad = (Outcome.UNPARSED, Outcome.FAILED) if is_alone else (Outcome.UNPARSED,)
        for path in filter(is_test_data, source.files):
            if (result := source.result(path)) and result.outcome in bad:
                found.setdefault(source.name, []).append(path)
    return found


def exclude_broken_test_data(state: WorkspaceState) -> None:
    patterns = {
        source: ["/" + re.sub(r"[][*?\\]", r"\\\g<0>", path) for path in paths]
        for source, paths in broken_test_data(state).items()
    }
    SettingsFile(state.tree.root).exclude(patterns)
