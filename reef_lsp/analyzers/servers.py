"""A language server's diagnostics, as the reports that its command line would have made."""

import contextlib
import hashlib
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path, PureWindowsPath

import msgspec
from msgspec import Struct

from reef_lsp.analyzers import executables
from reef_lsp.analyzers.definition import all_definitions
from reef_lsp.analyzers.lsp_range import LspPosition, LspRange
from reef_lsp.analyzers.positions import Counting, PositionConverter
from reef_lsp.analyzers.rule_ids import is_in, precise_rule
from reef_lsp.files.text import Text, Unit
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, Severity, Span, Tag
from reef_lsp.settings.definition import Definition, Words
from reef_lsp.settings.schema import Settings
from reef_lsp.system import process

_SEVERITIES = {1: "error", 2: "warning", 3: "information", 4: "hint"}
_OUR_SEVERITIES = {"error": Severity.ERROR, "warning": Severity.WARN}
_LAUNCHER = re.compile(
    r"-.*|.*=.*|python[\d.]*|node|p?npx|bunx|uvx?|pipx|poetry|pnpm|yarn|bundle|env|run|exec|(ba)?sh"
)
_ENDING = re.compile(r"\.(exe|cmd|bat|[cm]?js|py|sh)$|@.*")
_PARTICULARS = re.compile(r"""\d+|"[^"]*"|(?<!\w)'[^']*'|`[^`]*`""")


class ServerIdentity(Struct, frozen=True):
    """All that says which server it is."""

    command: Sequence[str]
    source: str | None = None  # as the user named it
    name: str = ""  # as it names itself
    version: str = ""


class _ServerDiagnostic(Struct, gc=False):
    range: LspRange
    message: str
    severity: int | None = None
    code: int | str | None = None
    source: str | None = None


class _NamedRule(Struct, gc=False):
    name: str
    code: str | None = None


def source_of(server: ServerIdentity, settings: Settings) -> str:
    """The source whose definition names the server; for an unknown one, the server's own name."""
    if server.source:
        return server.source
    words = [_ENDING.sub("", PureWindowsPath(word).name.lower()) for word in server.command]
    program = next((word for word in words if not _LAUNCHER.fullmatch(word)), words[0])
    definitions = all_definitions(settings)
    launched = words if program != words[0] else []  # the launcher may have taken options
    for name in (program, server.name.lower(), *launched):
        for source, definition in definitions.items():
            if name in definition.server.names:
                return source
    return re.sub(r"[^\w.+]+", "-", server.name.lower() or program).strip("-")[:64] or "server"


def reports_of(
    diagnostics: Sequence[object],
    definition: Definition,
    path: str,
    text: Text,
    unit: Unit,
    has_errors: Callable[[], bool],
) -> list[Report | None]:
    """None for each that is no finding. `has_errors` says whether the text fails to parse."""
    ruler = PositionConverter(text, Counting(unit, first_column=0, counts_bom=True))
    has_errors = cache(has_errors)

    def report_of(raw: object) -> Report | None:
        try:
            said = msgspec.convert(raw, _ServerDiagnostic)
        except (msgspec.ValidationError, UnicodeError):
            return None
        severity = _SEVERITIES.get(said.severity or 1, "error")
        span = _span(said.range, ruler, definition)
        if span is None or (severity == "hint" and not definition.server.hints):
            return None
        message = _valid(said.message).replace("\xa0", " ")
        rule = _valid(_rule(said, message, severity, definition))
        rule = precise_rule(definition.rules, rule, message)
        is_syntax = is_in(definition.rules.syntax, rule)
        if is_in(definition.server.maybe_syntax, rule) and has_errors():
            is_syntax, rule = True, rule if said.code else "syntax"
        ours = _OUR_SEVERITIES.get(severity, Severity.INFO)
        return Report(rule, message, ours, path, span, tags=(Tag.UNCHECKED,) if is_syntax else ())

    return list(map(report_of, diagnostics))


def _span(extent: LspRange, ruler: PositionConverter, definition: Definition) -> Span | None:
    """None if it starts outside the text, and so is about some other text."""
    start, end = extent.start, extent.end
    if not 0 <= start.line < len(ruler.text.lines) or start.character < 0:
        return None
    if start == end == LspPosition(0, 0) and definition.server.flags_whole_files:
        return Span(1, 1, 1, 1)
    last = min(end.line, len(ruler.text.lines))
    return ruler.flagged(start.line + 1, start.character, last + 1, end.character)


def _rule(said: _ServerDiagnostic, message: str, severity: str, definition: Definition) -> str:
    server, code = definition.server, "" if said.code is None else str(said.code)
    if server.list_rules and code.islower() and not is_in(definition.rules.syntax, code):
        code = _codes_by_name(server.list_rules).get(code, code)
    template = server.rule if code and code not in server.not_codes else server.rule_without_code
    if code.isdigit() and server.numbered_rule:
        template = server.numbered_rule
    if "{message}" in template:
        # With no code, only its wording tells one kind of finding from another at the same place.
        wording = _PARTICULARS.sub("", message.partition("\n")[0])
        template = template.replace("{message}", hashlib.sha256(wording.encode()).hexdigest()[:6])
    origin = "-".join((said.source or severity).split())
    return (
        template.replace("{severity}", severity).replace("{source}", origin).replace("{code}", code)
    )


@cache
def _codes_by_name(words: Words) -> dict[str, str]:
    """Empty if the bundled program cannot say. Then no ack fits, and the diagnostics are shown."""
    with contextlib.suppress(ReefError, msgspec.DecodeError):
        if program := executables.bundled():
            done = process.run([program, *words], cwd=Path(program).parent, timeout=30)
            rules = msgspec.json.decode(done.stdout, type=list[_NamedRule])
            return {rule.name: rule.code for rule in rules if rule.code}
    return {}


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()
