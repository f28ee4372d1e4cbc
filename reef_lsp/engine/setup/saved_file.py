"""A file that people edit too, and that keeps its encoding and line ends when Reef does."""

import os
import re
from pathlib import Path

from reef_lsp.files import disk
from reef_lsp.model.decoding import decode, encoding_of
from reef_lsp.model.errors import ReefError


class SavedFile:
    def __init__(self, root: Path, name: str) -> None:
        self.name = name
        self._root = root
        self._file = Path(os.path.realpath(root / name))
        try:
            self._data = disk.read(self._file) if self._file.exists() else b""
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise ReefError(f"cannot read {name}: {cause}") from error
        self._original = decode(self._data, keep_bom=True) if self._data else ""
        self.text = re.sub(r"\r+\n?", "\n", self._original.removeprefix("\ufeff"))

    def write(self, text: str) -> None:
        if not self._file.is_relative_to(self._root):
            raise ReefError(f"{self.name} leads out of the project", "Edit that file by hand.")
        if "\r\n" in self._original:
            text = text.replace("\n", "\r\n")
        bom = "\ufeff" * self._original.startswith("\ufeff")
        encoding = encoding_of(self._data).removesuffix("-sig") if self._data else "utf-8"
        disk.write_atomically(self._file, (bom + text).encode(encoding))
