"""The packs in `.reef/rules/`, as they are at one moment."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from reef_lsp.analyzers.inputs import fingerprint
from reef_lsp.files import disk
from reef_lsp.files.listing import patterns
from reef_lsp.files.paths import from_os
from reef_lsp.files.text import Text
from reef_lsp.model.errors import ReefError
from reef_lsp.rules import builtin
from reef_lsp.rules.packs import languages
from reef_lsp.rules.packs.values import PackRule
from reef_lsp.settings.rules import RuleSettings

SYNTAX_ERROR = "syntax-error"
_MAX_BYTES = 256 * 1024


class Packs:
    def __init__(self, root: Path, folder: str, settings: RuleSettings) -> None:
        self._root = root
        self._settings = settings
        self._contents: dict[str, str] = {}
        self._unread: dict[str, str] = {}
        self._filters: dict[tuple[str, ...], Callable[[str], bool]] = {}
        if os.path.lexists(root / folder):
            self._read_all(root / folder)
        self.digest = fingerprint(self._contents, self._unread, settings)

    @cached_property
    def rules(self) -> tuple[PackRule, ...]:
        """All of them, also those that are off. Raises ReefError for a bad pack."""
        for file, cause in self._unread.items():
            raise ReefError(f"{file} cannot be read: {cause}", "Correct that, or remove it.")
        taken = dict.fromkeys([SYNTAX_ERROR, *(r.code for r in builtin.RULES)], "a built-in rule")
        rules = [rule for file, text in self._contents.items() for rule in _parsed(file, text)]
        for file in (file for file, text in self._contents.items() if not _parsed(file, text)):
            raise ReefError(f"{file} has no rules", "Write some in it, or remove it.")
        for rule in rules:
            if rule.id in taken:
                cause = f"{rule.place}: duplicate id `{rule.id}`, which {taken[rule.id]} has too"
                raise ReefError(cause, "Give the rule another id.")
            taken[rule.id] = f"the rule at {rule.place}"
        return tuple(rules)

    @property
    def has_rules(self) -> bool:
        return bool(self._on)

    def may_apply(self, path: str) -> bool:
        """By language alone, so that narrowing a rule resolves what it leaves out."""
        return not self._languages.isdisjoint(languages.of_file(path))

    def applying(self, path: str) -> Iterator[tuple[str, tuple[int, ...]]]:
        """Each language that the file is to be read as, with the numbers of its rules."""
        taken: set[int] = set()
        for language in languages.of_file(path):
            numbers = tuple(
                number
                for number, rule in self._on
                if language in _read_as(rule) and number not in taken
                if not rule.files or self._matches(rule.files, path)
                if not (rule.ignores and self._matches(rule.ignores, path))
            )
            taken.update(numbers)
            if numbers:
                yield language, numbers

    @cached_property
    def _on(self) -> list[tuple[int, PackRule]]:
        return [
            (number, rule)
            for number, rule in enumerate(self.rules)
            if builtin.is_on(rule.id, self._settings, default=rule.severity is not None)
        ]

    @cached_property
    def _languages(self) -> frozenset[str]:
        try:
            return frozenset(name for _, rule in self._on for name in _read_as(rule))
        except ReefError:
            return frozenset(languages.NAMES)  # so that every earlier finding stands

    def _matches(self, globs: tuple[str, ...], path: str) -> bool:
        if globs not in self._filters:
            self._filters[globs] = patterns(globs).match_file
        return self._filters[globs](path)

    def _read_all(self, folder: Path) -> None:
        def note(file: str | Path, error: OSError) -> None:
            self._unread[self._name(file)] = error.strerror or str(error)

        for place, below, names in os.walk(folder, onerror=lambda e: note(e.filename, e)):
            below[:] = sorted(name for name in below if not name.startswith("."))
            for link in filter(Path.is_symlink, (Path(place, name) for name in below)):
                note(link, OSError("links to folders are not followed"))
            for file in (Path(place, name) for name in sorted(names) if _is_pack(name)):
                try:
                    self._contents[self._name(file)] = self._read(file)
                except OSError as error:
                    note(file, error)

    def _read(self, file: Path) -> str:
        if not Path(os.path.realpath(file)).is_relative_to(os.path.realpath(self._root)):
            raise OSError("it is a link that leads outside the workspace")
        return Text.decode(disk.read(file, _MAX_BYTES)).content

    def _name(self, file: str | Path) -> str:
        return from_os(os.path.relpath(file, self._root))


def _is_pack(name: str) -> bool:
    return name.lower().endswith((".yml", ".yaml")) and not name.startswith(".")


def _read_as(rule: PackRule) -> Sequence[str]:
    """Whoever writes a rule for TypeScript means its components too."""
    return (*rule.languages, "tsx") if "typescript" in rule.languages else rule.languages


@lru_cache(maxsize=256)
def _parsed(file: str, content: str) -> tuple[PackRule, ...]:
    from reef_lsp.rules.packs.format import rules_in  # yaml is slow to import

    return tuple(rules_in(file, content))
