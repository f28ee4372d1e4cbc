"""The folder that a patch passes through on its way into a tree. A killed Reef leaves it behind."""

import os
from collections.abc import Iterator
from pathlib import Path

from reef_lsp.gate.scratch import locked

PREFIX = ".reef-apply-"
# Each holds files at their own paths. DRAFT becomes NEW before the tree is touched.
DRAFT, NEW, OLD = "draft", "new", "old"


def left_behind(root: Path) -> Iterator[str]:
    """What to tell the user. Reef mends nothing: they may have worked on those files since."""
    try:
        names = sorted(name for name in os.listdir(root) if name.startswith(PREFIX))
    except OSError:
        return
    for folder in (root / name for name in names):
        with locked(folder, 0) as is_abandoned:
            if is_abandoned and (folder / NEW).is_dir():
                yield (
                    f"`--apply` was cut off, so its patch may be half applied: {folder}/{OLD} has "
                    f"the files that it took out, and {NEW} beside it those still to go in. "
                    "Copy back the ones that you want, and delete that folder."
                )
            elif is_abandoned:
                yield f"`--apply` was cut off, and changed all files or none. Delete {folder}."
