"""Works out which of the workspace's files an import loads."""

from collections.abc import Callable, Collection, Sequence

from reef_lsp.index.resolve.files import Files
from reef_lsp.index.resolve.javascript import JavaScript
from reef_lsp.index.resolve.python import Python
from reef_lsp.model.code import Import
from reef_lsp.syntax.languages import language_name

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

    def targets(self, path: str, imports: Sequence[Import]) -> list[tuple[str, ...]]:
        """For each import of the file at `path`, the workspace's files that it loads, if any."""
        language = language_name(path)
        if language == "python":
            return [self._python.targets(path, one) for one in imports]
        if language in ("javascript", "typescript", "tsx"):
            return [self._javascript.targets(path, one.module) for one in imports]
        return [() for _ in imports]
