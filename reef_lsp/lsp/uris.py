"""File URIs. Clients differ in what they escape, so a URI is never compared, only its path."""

import os
import re
from pathlib import Path
from urllib.parse import unquote_to_bytes

_FILE_URI = re.compile(r"file:(?://([^/]*))?(/.*)", re.IGNORECASE | re.DOTALL)


def file_of(uri: str) -> Path | None:
    """None for anything but a file on this machine, such as an untitled buffer or a git diff."""
    match = _FILE_URI.fullmatch(uri)
    if match is None:
        return None
    host = "" if match[1] in (None, "localhost") else match[1]
    path = os.fsdecode(unquote_to_bytes(match[2].encode("utf-8", "surrogatepass")))
    if "\0" in path:
        return None
    if os.name == "nt":
        return Path(f"//{host}{path}" if host else path[1:])
    return None if host else Path(os.path.normpath(path))


def as_spelled(root: Path, inside: Path) -> Path:
    """`root` as the client would name it, given its name for a folder at or below it.

    Through a link the two differ, and the client would take Reef's files for other files.
    """
    spellings = (inside, *inside.parents)
    return next((folder for folder in spellings if Path(os.path.realpath(folder)) == root), root)
