"""The ways in which systems, editors and programs spell one path. Nothing here looks at a file.

A workspace path is relative, has `/`, and is valid Unicode even where the file's name is not: a
byte that is not UTF-8 is written as `\\xff`, so that any path can go into JSON and SQLite.
"""

import ntpath
import os
import posixpath
import re
import sys
import unicodedata
from urllib.parse import unquote_to_bytes

_NEEDS_ESCAPE = re.compile(r"[\udc80-\udcff]|\\(?=x(?:[89a-f][0-9a-f]|5c))")
_ESCAPE = re.compile(r"\\x([89a-f][0-9a-f]|5c)")
_FILE_URI = re.compile(r"file:(?://([^/]*))?(/.*)", re.IGNORECASE | re.DOTALL)
_DRIVE = re.compile(r"/*(?:[?.]/)?([A-Za-z])[:|](?=/|$)")
_VERBATIM = re.compile(r"\A[\\/]{2}[?.][\\/](?:(UNC[\\/])|(?=[A-Z]:))", re.IGNORECASE)
_NOT_ON_WINDOWS = re.compile(
    r'[\0-\x1f<>:"|?*\\]|[. ](?:/|\Z)|(?:\A|/)git~1/'
    r"|(?:\A|/)(?:con|prn|aux|nul|com[1-9¹²³]|lpt[1-9¹²³]|conin\$|conout\$) *(?:[./]|\Z)",
    re.IGNORECASE,
)


def from_os(name: str, platform: str = sys.platform) -> str:
    if name.isascii() and "\\" not in name:
        return name
    if platform == "win32":
        name = name.replace("\\", "/")
    elif platform == "darwin":  # as git does there, where both forms of an accent name one file
        name = unicodedata.normalize("NFC", name)
    return _NEEDS_ESCAPE.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", name)


def to_os(path: str, platform: str = sys.platform) -> str:
    if "\\" not in path or platform == "win32":  # there, `src\x86` is a folder in `src`
        return path
    return _ESCAPE.sub(lambda match: os.fsdecode(bytes.fromhex(match[1])), path)


def folded(path: str) -> str:
    """Equal for two paths that some disk takes for one. Only that disk can say if they are."""
    return path.lower() if path.isascii() else unicodedata.normalize("NFD", path).casefold()


def plain(file: str, platform: str = sys.platform) -> str:
    r"""Without `.` and `..`; on Windows, also without `\\?\`, and with the drive in upper case."""
    if platform != "win32":
        return posixpath.normpath(file)
    file = ntpath.normpath(_VERBATIM.sub(lambda found: "\\\\" if found[1] else "", file))
    return file[0].upper() + file[1:] if file[1:2] == ":" else file


def can_exist(path: str, platform: str = sys.platform) -> bool:
    """A commit can name what Windows takes for a device, a stream, or a place outside."""
    return platform != "win32" or not _NOT_ON_WINDOWS.search(path)


def file_in_uri(uri: str, platform: str = sys.platform) -> str | None:
    """None for anything but a file that this system can name."""
    match = _FILE_URI.fullmatch(uri.replace("\\", "/") if platform == "win32" else uri)
    if match is None:
        return None
    host = "" if (match[1] or "localhost").lower() == "localhost" else match[1]
    data = unquote_to_bytes(f"{host}{match[2]}".encode("utf-8", "surrogatepass"))
    if b"\0" in data:
        return None
    if platform != "win32":
        return None if host else plain(os.fsdecode(data), platform)
    path = data.decode(errors="replace").replace("\\", "/")
    if drive := _DRIVE.match(path):
        return plain(f"{drive[1]}:/{path[drive.end() :]}", platform)
    is_shared = host or path.startswith("//")
    return plain("//" + path.lstrip("/"), platform) if is_shared else None
