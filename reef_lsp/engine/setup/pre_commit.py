"""Read `.pre-commit-config.yaml`: which analyzers its hooks run, at which versions, on what."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import yaml
from msgspec import Struct

from reef_lsp.engine.setup import pins
from reef_lsp.engine.setup.saved_file import SavedFile
from reef_lsp.engine.setup.uses import Use, commands_in, runnable, use_in, use_with
from reef_lsp.files.globs import with_braces_expanded
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.definition import KnownHook

FILE = ".pre-commit-config.yaml"
_TAG = re.compile(r"v?(\d+(?:\.\d+)+(?:(?:a|b|rc|\.post)\d+|-(?:alpha|beta|rc)\.\d+)?)(?:-\d+)?")
_SHELLS = ("sh", "bash")


class HookEntry(Struct):
    id: str
    entry: str | None = None
    language: str = ""
    args: list[str] | None = None
    files: str = ""
    exclude: str = ""
    types: list[str] = []
    types_or: list[str] = []
    exclude_types: list[str] = []
    additional_dependencies: list[str] = []
    pass_filenames: bool | None = None
    stages: list[str] = []


class HookRepository(Struct):
    repo: str
    rev: str = ""
    hooks: list[HookEntry] = []


class HookConfig(Struct):
    repos: list[HookRepository] = []
    files: str = ""
    exclude: str = ""
    default_stages: list[str] = []


class _Loader(yaml.SafeLoader):
    """To YAML, `rev: 1.10` is the number 1.1."""


for _kind in ("int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda _, node: node.value)


def parse(text: str) -> HookConfig:
    try:
        return msgspec.convert(yaml.load(text, _Loader) or {}, HookConfig)
    except (yaml.YAMLError, msgspec.ValidationError, RecursionError) as error:
        raise ReefError(
            f"{FILE} cannot be read: {' '.join(str(error).split())}",
            "Correct it. `pre-commit validate-config` says more.",
        ) from error


class PreCommit:
    def __init__(self, root: Path) -> None:
        self.file = SavedFile(root, FILE)
        self.config = parse(self.file.text)
        self.uses: list[Use] = []
        self.other_hooks: list[HookEntry] = []  # that run nothing that Reef does, or not plainly
        for number, repository in enumerate(self.config.repos):
            for own_number, hook in enumerate(repository.hooks):
                uses = list(self._uses_of(repository, hook))
                for use in uses:
                    self._add_files(use, hook)
                    use.is_manual = (hook.stages or self.config.default_stages) == ["manual"]
                    use.place = number, own_number
                self.uses += uses
                self.other_hooks += [] if uses else [hook]

    def _uses_of(self, repository: HookRepository, hook: HookEntry) -> Iterator[Use]:
        origin = f"the hook {hook.id} in {FILE}"
        source, known, is_mirror = _known(repository, hook)
        if source and known and hook.entry is None:
            args = known.args if hook.args is None else hook.args
            uses = [use_with(source, [re.sub(known.wrapping, "", word) for word in args], origin)]
        else:
            uses = list(_in_entry(hook, origin))
        for use in uses:
            use.gets_files = hook.pass_filenames is not False and not _is_script(hook)
            if known and is_mirror and use.source == source:
                version = self._version(repository.rev)
                if not version:
                    use.notes.append(f"The `rev` of {origin} names no version.")
                pins.add(use, known.package, version, hook.additional_dependencies)
            elif hook.language in ("python", "node") and hook.additional_dependencies:
                pins.add(use, "", "", hook.additional_dependencies)
        yield from uses

    def _version(self, rev: str) -> str:
        """`autoupdate --freeze` writes a commit, and its tag in a comment."""
        comment = rf"""(?m){re.escape(rev)}["']?[ \t,}}]*#[ \t]*(?:frozen:[ \t]*)?(\S+)"""
        tags = [rev, *re.findall(comment, self.file.text)] if rev else []
        return next((found[1] for found in map(_TAG.fullmatch, tags) if found), "")

    def _add_files(self, use: Use, hook: HookEntry) -> None:
        if not use.gets_files:  # then they only say when the hook runs
            return
        use.targets = []  # it gets every file anyway
        use.include_regex = _expressions(self.config.files, hook.files)
        use.exclude_regex = _expressions(self.config.exclude, hook.exclude)
        if endings := _other_endings(runnable()[use.source].files or (), hook):
            use.exclude_regex.append(rf"\.({'|'.join(endings)})$")


def _known(repository: HookRepository, hook: HookEntry) -> tuple[str, KnownHook | None, bool]:
    """A fork, or a company's mirror, keeps the repository's name."""
    name = re.split("[/:]", repository.repo.rstrip("/"))[-1].removesuffix(".git").lower()
    same_id = [
        (source, known, name in known.repos)
        for source, it in runnable().items()
        for known in it.usage.hooks
        if hook.id in known.ids and repository.repo != "local"
    ]
    return max(same_id, key=lambda each: each[2], default=("", None, False))


def _words(hook: HookEntry) -> list[str]:
    try:
        return [*shlex.split(hook.entry or ""), *(hook.args or ())]
    except ValueError:
        return []


def _is_script(hook: HookEntry) -> bool:
    words = _words(hook)
    return len(words) > 2 and words[0] in _SHELLS and words[1] == "-c"


def _in_entry(hook: HookEntry, origin: str) -> Iterator[Use]:
    words = _words(hook) if hook.entry and hook.language not in ("fail", "pygrep") else []
    for command in commands_in(words[2]) if _is_script(hook) else [words]:
        if use := use_in(command, origin):
            use.fixes &= not _is_script(hook)  # a script may do more, so it is never swapped
            yield use


def _expressions(*patterns: str) -> list[str]:
    for pattern in patterns:
        try:
            re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            cause = f"{FILE}: {pattern!r} is not a regular expression: {error}"
            raise ReefError(cause, "Correct it.") from error
    return [pattern for pattern in dict.fromkeys(patterns) if pattern not in ("", "^$")]


def _other_endings(globs: Sequence[str], hook: HookEntry) -> list[str]:
    """Of the analyzer's files, those that the hook's `types` turn away."""
    if not (hook.types or hook.types_or or hook.exclude_types):
        return []
    from identify.identify import tags_from_filename

    def is_taken(ending: str) -> bool:
        tags = {"file", "text", *tags_from_filename(f"a.{ending}")}
        needed = set(hook.types) - {"executable", "non-executable"}
        is_one_of = not hook.types_or or bool(tags & set(hook.types_or))
        return tags >= needed and is_one_of and not tags & set(hook.exclude_types)

    endings = (glob[2:] for glob in with_braces_expanded(globs) if re.fullmatch(r"\*\.\w+", glob))
    return [ending for ending in endings if not is_taken(ending)]
