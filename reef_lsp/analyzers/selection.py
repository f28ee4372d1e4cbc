"""Which files an analyzer's table keeps it to, by `include`, `exclude` and their `-regex` kin."""

import contextlib
from collections.abc import Callable, Sequence

from reef_lsp.files.globs import with_braces_expanded
from reef_lsp.files.listing import patterns
from reef_lsp.settings.definition import Definition

_PATIENCE = 1.0  # seconds for one path: an untrusted workspace must not hang a server


class FileSelection:
    def __init__(self, it: Definition) -> None:
        self.is_everything = not (it.include or it.exclude or it.include_regex or it.exclude_regex)
        self._needed = [*_by_globs(it.include), *map(_by_regex, it.include_regex)]
        self._barred = [*_by_globs(it.exclude), *map(_by_regex, it.exclude_regex)]
        self._known: dict[str, bool] = {}

    def keeps(self, path: str) -> bool:
        if self.is_everything:
            return True
        if path not in self._known:
            try:
                is_in = all(test(path) for test in self._needed)
                self._known[path] = is_in and not any(test(path) for test in self._barred)
            except TimeoutError:
                self._needed = self._barred = []  # in doubt, a file is checked
                return True
        return self._known[path]


def _by_globs(globs: Sequence[str]) -> list[Callable[[str], object]]:
    with contextlib.suppress(ValueError):
        globs = with_braces_expanded(globs)
    return [patterns(globs).match_file] if globs else []


def _by_regex(pattern: str) -> Callable[[str], object]:
    import regex  # slow to import, and most tables have no such key

    compiled = regex.compile(pattern)
    return lambda path: compiled.search(path, timeout=_PATIENCE)
