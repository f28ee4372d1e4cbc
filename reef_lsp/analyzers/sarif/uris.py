"""The many ways in which logs spell a path, brought to one. Nothing here looks at a file."""

import posixpath
import re
from collections.abc import Mapping
from urllib.parse import unquote

from reef_lsp.analyzers.sarif.schema import ArtifactLocation
from reef_lsp.files.paths import from_os

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")
_FILE_SCHEME = re.compile(r"file:(?://(?:localhost(?=/))?)?", re.IGNORECASE)
_DRIVE = re.compile(r"/*(?:[?.]/)?([A-Za-z])[:|](?=/|$)")


def spellings(uri: str) -> tuple[str, ...]:
    """The paths that a URI may mean, the likelier first; none if it is not a file's.

    Many producers do not percent-encode, so `a%20b` may be a file's very name. An absolute path
    starts with `/`, also on Windows: `/c:/src/a.py`.
    """
    uri = uri.replace("\\", "/")
    if scheme := _FILE_SCHEME.match(uri):
        uri = uri[scheme.end() :]
        # What follows `file://` without a third slash is a server's name, or a drive.
        uri = "/" + uri if scheme[0].endswith("//") else uri
    elif _SCHEME.match(uri):
        return ()
    decoded = unquote(uri, errors="surrogateescape").replace("\\", "/").replace("\0", "\ufffd")
    return tuple(dict.fromkeys(_normalised(path) for path in (decoded, uri)))


def _normalised(path: str) -> str:
    if drive := _DRIVE.match(path):
        path = f"/{drive[1].lower()}:{path[drive.end() :]}"
    if path.startswith("//"):
        path = "/" + path.lstrip("/").removeprefix("?/UNC/")
    return from_os(posixpath.normpath(path))


def is_windows(path: str) -> bool:
    return _DRIVE.match(path) is not None


def with_base(location: ArtifactLocation, bases: Mapping[str, ArtifactLocation]) -> str:
    """The URI with the bases that the log defines put before it. It may still be relative."""
    uri, base_id = location.uri or "", location.uri_base_id
    seen = set()
    while base_id and base_id in bases and base_id not in seen and not _is_absolute(uri):
        seen.add(base_id)
        base = bases[base_id]
        if base.uri:
            uri = base.uri + uri if base.uri.endswith("/") else f"{base.uri}/{uri}"
        base_id = base.uri_base_id
    return uri


def _is_absolute(uri: str) -> bool:
    uri = uri.replace("\\", "/")
    return uri.startswith("/") or is_windows(uri) or _SCHEME.match(uri) is not None
