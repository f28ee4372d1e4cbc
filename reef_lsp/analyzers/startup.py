"""Runs as `sitecustomize` in each Python that an analyzer starts in a copy. Any version may.

A type checker reads `sys.path`, so the project's folders on it are swapped for the copy's. Their
importers stay those of the real folders: Python itself never loads the copy's code from there.
"""

import glob
import json
import os
import pkgutil
import sys


def install(folder: str, copies: "dict[str, str]") -> str:
    """`copies` has each real folder's copy. Returns what has to come first on PYTHONPATH."""
    os.makedirs(folder, exist_ok=True)
    with open(__file__, "rb") as own, open(os.path.join(folder, "sitecustomize.py"), "wb") as file:
        file.write(own.read())
    with open(os.path.join(folder, "folders.json"), "w", encoding="ascii") as opened:
        json.dump(copies, opened)
    return folder


def _lead_into_the_copy() -> None:
    here = os.path.dirname(__file__)
    with open(os.path.join(here, "folders.json"), encoding="ascii") as opened:
        copies = json.load(opened)
    entries = [entry for entry in sys.path if entry != here]
    # Python drops the line of a `.pth` file whose folder it cannot see, as in the sandbox.
    for folder in [entry for entry in entries if entry.endswith("-packages")]:
        for file in sorted(glob.glob(os.path.join(glob.escape(folder), "*.pth"))):
            with open(file, "rb") as lines:
                named = [os.path.join(folder, os.fsdecode(line).strip()) for line in lines]
            entries += [e for e in named if not os.path.exists(e) and os.path.realpath(e) in copies]
    for index, entry in enumerate(entries):
        if os.path.realpath(entry) in copies:
            entries[index] = copies[os.path.realpath(entry)]
            sys.path_importer_cache[entries[index]] = pkgutil.get_importer(entry)
    sys.path[:] = entries


if __name__ == "sitecustomize":
    _lead_into_the_copy()
    _own = sys.modules.pop(__name__)
    try:
        __import__(__name__)  # the environment's own, which this one came before
    except ImportError:
        sys.modules[__name__] = _own
