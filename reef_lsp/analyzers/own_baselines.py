"""The files in which an analyzer keeps a baseline of its own."""

import os
import re

from reef_lsp.analyzers.base import Analyzer
from reef_lsp.analyzers.packages import text_of
from reef_lsp.analyzers.runner import Runner
from reef_lsp.files.paths import relative_to


def own_baselines(analyzer: Analyzer) -> list[str]:
    """Those that list something."""
    it, tree = analyzer.definition.baseline, analyzer.tree
    if not ((it.file or it.setting) and isinstance(analyzer, Runner)):
        return []
    files = set()
    for folder in analyzer.packages.folders:
        place = tree.file(folder)
        texts = [(file.parent, text_of(file)) for file in analyzer.packages.config_files(folder)]
        texts.append((place, " ".join(analyzer.definition.args)))
        named = {
            base / found[1]
            for base, text in texts
            if it.setting and (found := re.search(it.setting, text))
        }
        files |= named | {place / it.file}
    empty = "".join(it.empty.split())
    used = (
        f for f in files if os.path.isfile(f) and "".join(text_of(f).split()) not in ("", empty)
    )
    return sorted(filter(None, (relative_to(tree.root, file) for file in used)))
