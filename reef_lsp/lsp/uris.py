"""File URIs. Clients differ in what they escape, so a URI is never compared, only its path."""

from pathlib import Path

from reef_lsp.files.names import file_in_uri
from reef_lsp.files.paths import relative_to


def file_of(uri: str) -> Path | None:
    """None for anything but a file on this machine, such as an untitled buffer or a git diff."""
    file = file_in_uri(uri)
    return Path(file) if file else None


def as_spelled(root: Path, inside: Path) -> Path:
    """`root` as the client would name it, given its name for a folder at or below it.

    Through a link the two differ, and the client would take Reef's files for other files.
    """
    spellings = (inside, *inside.parents)
    return next((folder for folder in spellings if relative_to(root, folder) == "."), root)
