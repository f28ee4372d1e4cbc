"""The definitions that come with Reef, one TOML file each, and what the settings make of them."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from reef_lsp.analyzers import pinned
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.definition import ConfigFile, Definition
from reef_lsp.settings.reading import SETTINGS_FILE, nearest
from reef_lsp.settings.schema import Settings

T = TypeVar("T", bound=Struct)

FILES = "{files}"
GENERIC_FORMATS = ("sarif", "lines", "json")
_FOLDER = os.path.join(os.path.dirname(__file__), "definitions")
_UNKNOWN = Definition()
_merged: dict[str, tuple[Definition, Definition]] = {}  # by source: its last table, and the result
_WITH_A_GROUP = {
    **dict.fromkeys(
        ("files-read", "files-excluded", "files-failed", "list-pattern"), "the file's name"
    ),
    "json.lines": "the JSON",
    "rules.in-message": "the rule",
}
_GROUPS = (
    "path",
    "file",
    "line",
    "column",
    "end_line",
    "end_column",
    "code",
    "severity",
    "message",
)


@cache
def shipped() -> Mapping[str, Definition]:
    import tomllib

    found = {}
    for name in sorted(os.listdir(_FOLDER)):
        if name.endswith(".toml"):
            with open(os.path.join(_FOLDER, name), "rb") as file:
                found[name.removesuffix(".toml")] = msgspec.convert(tomllib.load(file), Definition)
    return found


def definition_of(source: str, settings: Settings) -> Definition:
    """Of any source, also an imported one. One that Reef has never heard of has the defaults."""
    base, table = shipped().get(source, _UNKNOWN), settings.analyzers.get(source)
    if table is None:
        return base
    base = shipped().get(table.based_on, base)
    # This is asked for each finding, and laying a table over a definition takes a while.
    known = _merged.get(source)
    if known is None or known[0] is not table:
        known = _merged[source] = table, _with_table(base, table)
    return known[1]


def _with_table(base: Definition, table: Definition) -> Definition:
    if table.command and table.format in GENERIC_FORMATS:
        # Another program under the same name. Its rules are the same, but not how it is run.
        comments = replace(base.comments, ignore_args=None)
        base = Definition(rules=base.rules, comments=comments, server=base.server)
    changes: dict[str, Any] = table.stated()
    for key in changes.keys() & {"rules", "comments", "baseline", "fix", "server", "json"}:
        changes[key] = _laid_over(getattr(base, key), changes[key])
    if "environment" in changes:
        changes["environment"] = base.environment | table.environment
    return replace(base, **changes)


def all_definitions(settings: Settings) -> dict[str, Definition]:
    return {name: definition_of(name, settings) for name in {**shipped(), **settings.analyzers}}


def _laid_over(base: T, table: T) -> T:
    unset = asdict(type(table)())
    changes = {
        key: getattr(base, key) | value if isinstance(value, dict) else value
        for key, value in asdict(table).items()
        if value != unset[key]
    }
    return replace(base, **changes)


def check(name: str, settings: Settings) -> None:
    """Raises for a mistake in `[analyzers.NAME]`."""
    table, whole = settings.analyzers[name], definition_of(name, settings)
    stated, place = table.stated().keys(), f"{SETTINGS_FILE}: `analyzers.{name}"
    if shipped().get(name, _UNKNOWN).implementation:
        for key in sorted(stated - {"enabled", "files", "timeout"}):
            raise ReefError(
                f"{SETTINGS_FILE}: `{name}` is reserved for Reef's own rules, "
                f"which take no `{key.replace('_', '-')}`",
                "Choose among them under [rules], or give your command another name.",
            )
        return
    if table.implementation:
        raise ReefError(f"{place}.implementation` is only for Reef's own rules", "Remove it.")
    if table.worker_commands or table.cache_variable:
        cause = f"{place}` cannot say what workers may run"
        raise ReefError(cause, "Use [agents.allow.NAME] for that.")
    _check_base(place, table)
    if whole.command:
        _check_command(place, whole)
        _check_packages(place, whole)
    elif not stated or stated - {"rules", "comments", "server"}:  # all that Reef need not run for
        known = [each for each, it in shipped().items() if it.command or it.implementation]
        raise ReefError(
            f"{SETTINGS_FILE}: unknown analyzer `{name}`",
            f"{nearest(name, known)} An analyzer of your own needs a `command`.",
        )
    for key, pattern in expressions_in(table):
        try:
            groups = re.compile(pattern).groups
        except (re.error, RecursionError, OverflowError) as error:
            raise ReefError(f"{place}.{key}` is not a regular expression: {error}") from error
        if pattern and key in _WITH_A_GROUP and not groups:
            raise ReefError(f"{place}.{key}` needs a group for {_WITH_A_GROUP[key]}")
    if whole.pattern:
        _check_groups(place, whole.pattern)
    if table.json != _UNKNOWN.json:
        check_json(place, whole)


def check_json(place: str, it: Definition) -> None:
    import jmespath  # slow to import, and often not needed

    for key, value in msgspec.to_builtins(it.json).items():
        if value and key not in ("lines", "first-line"):
            try:
                jmespath.compile(value)
            except (ValueError, RecursionError) as error:
                raise ReefError(f"{place}.json.{key}` is not JMESPath: {error}") from error


def expressions_in(it: Definition) -> Iterator[tuple[str, str]]:
    """Each regular expression, with its key."""
    yield from (("pattern", it.pattern or ""), ("fix.rule", it.fix.rule[0]))
    yield "server.maybe-syntax", it.server.maybe_syntax
    yield from (("files-read", it.files_read), ("bad-config", it.bad_config))
    yield from (("files-excluded", it.files_excluded), ("files-failed", it.files_failed))
    yield from (("finished", it.finished), ("json.lines", it.json.lines))
    yield from (("rule-urls", rules) for rules in it.rule_urls)
    yield "refused-config", it.refused_config
    yield from (("list-pattern", it.list_pattern), ("comments.aliases", it.comments.aliases))
    yield "baseline.setting", it.baseline.setting
    yield from (("include-regex", pattern) for pattern in it.include_regex)
    yield from (("exclude-regex", pattern) for pattern in it.exclude_regex)
    yield from (("more-files", more.when) for more in it.more_files)
    yield from (("config-files", f.contains) for f in it.config_files if isinstance(f, ConfigFile))
    classes = msgspec.to_builtins(it.rules).items()
    yield from ((f"rules.{key}", value) for key, value in classes if isinstance(value, str))
    yield from (("comments.wider", rules) for rules in it.comments.wider)
    yield from (("comments.forms", form.pattern) for form in it.comments.forms)
    for key in ("hint", "inline-settings", "unused-codes", "rules", "not-rules", "skips-code"):
        yield f"comments.{key}", getattr(it.comments, key.replace("-", "_"))


def _check_command(place: str, it: Definition) -> None:
    program, *words = [*(it.command or ()), *it.args]
    if not program or FILES in program or any(FILES in w for w in words if w != FILES):
        raise ReefError(
            f"{place}.command` needs a program first, and {FILES} as a word of its own",
            f'For example: ["./lint.sh", "{FILES}"]',
        )
    formats = {*GENERIC_FORMATS, *(each.format for each in shipped().values())}
    if it.format not in formats:
        raise ReefError(f"{place}.format` is not known", nearest(it.format, formats))
    if it.format == "json" and not it.json.path:
        raise ReefError(f'{place}.json.path` is needed for `format = "json"`', "Set it.")
    if os.path.basename(it.output) != it.output:
        raise ReefError(f"{place}.output` is no plain name", "The file has to be in {scratch}.")
    if (it.format == "lines") != (it.pattern is not None):
        raise ReefError(
            f'{place}.pattern` and `format = "lines"` go together', "Set both, or neither."
        )


def _check_base(place: str, table: Definition) -> None:
    if table.usage != _UNKNOWN.usage:
        raise ReefError(f"{place}.usage` is only for shipped definitions", "Remove it.")
    known = [each for each, it in shipped().items() if it.command]
    if table.based_on and table.based_on not in known:
        raise ReefError(f"{place}.based-on` is not known", nearest(table.based_on, known))


def _check_packages(place: str, it: Definition) -> None:
    npm = pinned.is_from_npm(it)
    registry, form = ("npm", "NAME@1.2.3") if npm else ("PyPI", "NAME==1.2.3")
    for spec in it.packages:
        if not pinned.name_in(spec, npm=npm):
            raise ReefError(
                f"{place}.packages` has {spec!r}, which is no package on {registry}",
                f'Write "{form}". It takes no option, path or URL.',
            )


def _check_groups(place: str, pattern: str) -> None:
    groups = re.compile(pattern).groupindex
    for group in groups:
        if group not in _GROUPS:
            cause = f"{place}.pattern` has an unknown group `{group}`"
            raise ReefError(cause, nearest(group, _GROUPS))
    if not {"path", "file"} & set(groups):
        raise ReefError(
            f"{place}.pattern` has no group `path`",
            r"For example: '(?P<path>.+?):(?P<line>\d+): (?P<message>.+)'",
        )
