"""Works out which of the workspace's files an import loads."""

from collections.abc import Callable, Collection

from reef_lsp.imports.files import Files
from reef_lsp.imports.javascript import JavaScript
from reef_lsp.imports.python import Python

_MANIFESTS = ("package.json", "pyproject.toml")


def is_config(path: str) -> bool:
    """Whether a change to this file's content can change what an import resolves to."""
    folder, _, name = path.rpartition("/")
    if name in _MANIFESTS:
        return True
    # A shared base may have any name, but then lies in a folder such as `typescript-config`.
    place = f"{folder.rpartition('/')[2]}/{name}"
    return name.endswith(".json") and any(
        word in place for word in ("tsconfig", "jsconfig", "typescript", "ts-config")
    )


class Resolver:
    """Reads nothing until it is asked, and then each configuration file once."""

    def __init__(self, paths: Collection[str], read: Callable[[str], str | None]) -> None:
        files = Files(paths, lambda path: read(path) if is_config(path) else None)
        self._python, self._javascript = Python(files), JavaScript(files)

    def resolve(
        self, language: str, path: str, specifier: str, names: tuple[str, ...] = ()
    ) -> tuple[str, ...]:
        """The files that `path` loads by importing `specifier`, such as `.models` or `../db`.

        `names` is what it takes from there, which in Python can be submodules.
        """
        if language == "python":
            return self._python.targets(path, specifier, names)
        if language in ("javascript", "typescript", "tsx"):
            return self._javascript.targets(path, specifier)
        return ()
