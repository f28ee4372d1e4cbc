"""What each producer does that the standard leaves open, or says otherwise."""

import re
from collections.abc import Callable
from enum import Enum, auto

from msgspec import Struct, structs

from reef_lsp.analyzers.definition import shipped
from reef_lsp.analyzers.job import UNITS
from reef_lsp.analyzers.sarif import repairs
from reef_lsp.analyzers.sarif.schema import PhysicalLocation, Run
from reef_lsp.files.text import Text, Unit


class Snippets(Enum):
    """What a producer puts in a region's snippet."""

    UNSPECIFIED = auto()
    WHOLE_LINES = auto()  # with their indentation
    FRAGMENT = auto()  # something on the region's lines, wherever its columns point


class Producer(Struct, frozen=True):
    unit: Unit = Unit.UTF16  # of columns and character offsets, unless the log declares one
    ignore_declared_unit: bool = False
    counts_bom: bool = False
    unicode_line_ends: bool = False  # U+2028 and U+2029 end a line
    snippets: Snippets = Snippets.UNSPECIFIED
    code_prefix: str = ""  # goes before a rule id that is only a number
    unchecked_codes: frozenset[str] = frozenset()  # results that say "this file was not analyzed"
    fatal_codes: str = ""  # a pattern for those after which the tool analyzes no other file
    file_in_notification: re.Pattern[str] | None = None  # where they have no location
    repair: Callable[[PhysicalLocation, str, Text], PhysicalLocation] | None = None
    is_reef: bool = False

    def is_ended_by(self, code: str) -> bool:
        return bool(self.fatal_codes and re.fullmatch(self.fatal_codes, code))


_PRODUCERS = {
    "bandit": Producer(Unit.BYTES, snippets=Snippets.WHOLE_LINES, repair=repairs.bandit),
    "biome": Producer(
        Unit.CODE_POINTS,
        counts_bom=True,
        unchecked_codes=frozenset({"parse", "fs/io", "internalError/io", "internalError/panic"}),
    ),
    "clippy": Producer(Unit.CODE_POINTS, fatal_codes=r"E\d{4}"),
    "eslint": Producer(unicode_line_ends=True, unchecked_codes=frozenset({"ESL0999"})),
    "gitleaks": Producer(
        Unit.BYTES, counts_bom=True, snippets=Snippets.FRAGMENT, repair=repairs.gitleaks
    ),
    "golangci-lint": Producer(Unit.BYTES, counts_bom=True, fatal_codes="typecheck"),
    "gosec": Producer(Unit.BYTES),
    "hadolint": Producer(unchecked_codes=frozenset({"DL1000"})),
    "mypy": Producer(Unit.BYTES, fatal_codes="syntax"),
    "oxlint": Producer(
        Unit.BYTES,
        ignore_declared_unit=True,
        counts_bom=True,
        unchecked_codes=frozenset({"OXL0001"}),
    ),
    "ruff": Producer(
        Unit.CODE_POINTS,
        unchecked_codes=frozenset({"invalid-syntax", "E902", "E999"}),
        repair=repairs.ruff,
    ),
    "semgrep": Producer(
        Unit.BYTES,
        counts_bom=True,
        snippets=Snippets.WHOLE_LINES,
        file_in_notification=re.compile(r"(?: at line | when running \S+ on )(.+?):(?:\d+:)?\n"),
    ),
    "shellcheck": Producer(
        Unit.CODE_POINTS,
        counts_bom=True,
        code_prefix="SC",
        unchecked_codes=frozenset({"SC1009", "SC1071", "SC1072", "SC1073"}),
    ),
    "staticcheck": Producer(Unit.BYTES, counts_bom=True, fatal_codes="compile|config"),
    "tsc": Producer(code_prefix="TS"),
}
_ALIASES = {"semgrep oss": "semgrep", "semgrep pro": "semgrep", "typescript": "tsc"}
_DECLARED_UNITS = {"utf16CodeUnits": Unit.UTF16, "unicodeCodePoints": Unit.CODE_POINTS}

_CODEQL_PACK = re.compile(r"codeql/([a-z]+)-(?:queries|all)")
_CODEQL_PREFIXES = {"cs": "csharp", "js": "javascript", "py": "python", "rb": "ruby"}
_CODEQL_LANGUAGES = {"actions", "cpp", "go", "java", "rust", "swift", *_CODEQL_PREFIXES.values()}


def source_of(run: Run) -> str:
    name = " ".join(run.tool.driver.name.lower().split())
    return _ALIASES.get(name, name)


def workspace_of(run: Run) -> str | None:
    """If Reef wrote the run, the folder of the repository that its workspace was."""
    folder = run.properties and run.properties.workspace
    return folder if isinstance(folder, str) else None


def producer_of(run: Run) -> Producer:
    if workspace_of(run) is not None:
        return Producer(Unit.CODE_POINTS, is_reef=True)  # the tool's habits were undone already
    producer = _PRODUCERS.get(source_of(run)) or Producer()
    if source_of(run) not in _PRODUCERS and (it := shipped().get(source_of(run))) and it.command:
        producer = Producer(UNITS[it.columns], counts_bom=it.counts_bom)
    if run.column_kind in _DECLARED_UNITS and not producer.ignore_declared_unit:
        producer = structs.replace(producer, unit=_DECLARED_UNITS[run.column_kind])
    if "\u2028" in (run.newline_sequences or ()):
        producer = structs.replace(producer, unicode_line_ends=True)
    return producer


def category_of(run: Run) -> str:
    automation_id = run.automation_details.id if run.automation_details else None
    category = (automation_id or "").rpartition("/")[0]
    if not category and source_of(run).startswith(("codeql", "lgtm")):
        # One tool name covers every language, and each language's log is silent on the others.
        languages = _codeql_languages(run)
        return f"language:{'+'.join(sorted(languages))}" if languages else ""
    return category


def _codeql_languages(run: Run) -> set[str]:
    """From what was run, not from what was found, so that a clean run has the same category."""
    if run.properties and isinstance(run.properties.language, str):
        return {run.properties.language}
    components = [run.tool.driver, *(run.tool.extensions or ())]
    packs = {pack[1] for part in components if (pack := _CODEQL_PACK.fullmatch(part.name))}
    ids = [rule.id for part in components for rule in part.rules or ()]
    ids = ids or [result.rule_id for result in run.results or ()]
    prefixes = {rule_id.partition("/")[0] for rule_id in ids if rule_id and "/" in rule_id}
    named = {_CODEQL_PREFIXES.get(prefix, prefix) for prefix in prefixes}
    return packs & _CODEQL_LANGUAGES or named & _CODEQL_LANGUAGES or named
