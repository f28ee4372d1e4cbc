"""Keep flagged secrets in their files. All that Reef quotes of a file passes through here.

The store has findings as they were reported. They are masked as they are read, so anchors do not
change, and what an earlier release stored is masked too.
"""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.acks.validity import is_inside
from reef_lsp.analyzers.rule_classes import is_about_secret
from reef_lsp.anchors.document import has_grammar
from reef_lsp.engine.findings.relocate import Relocator
from reef_lsp.engine.findings.secret_spans import after_name, pieces_of, quoted_value, strings_in
from reef_lsp.engine.findings.secret_values import Values, is_telling, stars, values_in, values_of
from reef_lsp.engine.sources.anchor_reports import snippet
from reef_lsp.engine.sources.results import SourceResults
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.files import git
from reef_lsp.files.text import Text
from reef_lsp.model.ack import Ack
from reef_lsp.model.finding import Finding, Freshness, Status
from reef_lsp.model.report import Edit, Report, Severity, SubjectKind, Tag
from reef_lsp.model.run import SourceKey
from reef_lsp.store.store import Store

_QUOTED = re.compile(r"""(?<!\w)(["'`])(.+?)\1(?!\w)""")
_NAMES_A_SECRET = re.compile(r"passw|pwd|secret|token|api.?key|credential", re.IGNORECASE)
_BARE_VALUE = re.compile(r"""(?<![^\s()])(?=[^\s()]*\d)[^\s()"'`]+(?![^\s()])""")


def in_ci() -> bool:
    return bool(os.environ.get("CI"))


class _File(Struct, frozen=True):
    """One with secrets."""

    text: Text | None  # masked
    lines: Collection[int]
    values: Values


class _Remembered:
    """The values by file, for each source's last run. It outlives a snapshot."""

    def __init__(self, store: Store) -> None:
        self.by_source: dict[SourceKey, tuple[object, dict[str, set[str]]]] = {}
        self.telling: tuple[object, Values] = None, Values(())


class Masks:
    def __init__(self, relocator: Relocator) -> None:
        self._relocator = relocator
        self._state = relocator.state
        self._tree = relocator.tree
        self._in_ci = in_ci()
        self._rules: dict[object, bool] = {}
        self._files: dict[str, _File | None] = {}
        self._ignored: dict[str, bool] = {}

    @classmethod
    def of(cls, state: WorkspaceState) -> "Masks":
        return cls(Relocator(state))

    @property
    def any(self) -> bool:
        return bool(self._values) or any(map(self._file, self._tree.buffers))

    def flagged_values(self) -> set[str]:
        """Those in the files now, and what is remembered of those that were removed."""
        values = {value for own in self._values.values() for value in own}
        store = self._state.store
        for key in store.results.last_runs():
            for seen in (finding.anchored for finding in store.resolved.of(key)):
                if self._is_secret(key.source, seen.report):
                    piece = seen.snippet[slice(*after_name(seen.snippet))]
                    values.update(list(values_of(seen.report, None)) or values_in(piece))
        return values

    def text(self, path: str) -> Text | None:
        """A file as it may be quoted, with every line and column in its place."""
        if self._in_ci and path not in self._tree:
            return None
        if file := self._file(path):
            return file.text
        text = self._tree.text(path)
        return Text(self._telling.masked(text.content)) if text and self._telling.all else text

    def quote(self, text: str, path: str | None = None) -> str:
        """For text that was taken from a file earlier, such as a signature in the index."""
        file = self._file(path) if path else None
        return self._telling.masked(file.values.masked_if_cut(text) if file else text)

    def finding(self, finding: Finding) -> Finding:
        path = finding.report.path
        is_past = finding.status is Status.RESOLVED or finding.freshness is Freshness.HISTORICAL
        file = self._file(path)
        if is_past and self._has_had_secret(path):
            finding = self._of_the_past(finding, file)
        elif file:
            finding = self._beside_secret(finding, file)
        if self._telling.all:
            finding = _reworded(finding, self._telling.masked)
        return self._without_quotes(finding) if self._in_ci else finding

    def for_ci(self, finding: Finding) -> Finding:
        """For output that leaves this machine. Digests go too, where they give a secret away."""
        finding, report = self._without_quotes(finding), finding.report
        if not self.is_private(report.path):
            return finding
        rule = finding.source_key, report.code
        others = self._relocator.findings_in(report.path)
        before = sum(
            (f.source_key, f.report.code) == rule
            and (f.line, f.column) < (finding.line, finding.column)
            for f in others
        )
        place = f"{finding.source}\0{report.code}\0{report.path}\0{before}"
        mark = hashlib.sha256(place.encode(errors="replace")).hexdigest()[:32]
        lapse = finding.lapse and replace(finding.lapse, ack=_nameless(finding.lapse.ack))
        ack = finding.ack and _nameless(finding.ack)
        finding = finding.with_anchor(finding.anchor, mark)
        return replace(finding, id=f"find_{mark[:16]}", ack=ack, lapse=lapse)

    def earlier_lines(self, lines: Sequence[str], ack: Ack, finding: Finding) -> list[str]:
        """Lines of the version that `ack` reviewed. No run says where its secrets were.

        So where there may have been one, every value goes that the file does not show now.
        """
        path = finding.report.path
        now, file = self.text(path), self._file(path)
        shown = set(now.lines if now else ())
        is_own = self._is_secret(finding.source, finding.report)
        is_suspect = self._has_had_secret(path) or self._has_had_secret(ack.path)
        strings = {found[2] for line in shown for found in strings_in(line)}

        def masked(line: str) -> str:
            if line in shown:
                return line
            if is_own:
                return _starred(line, [after_name(line)])
            if is_suspect or _NAMES_A_SECRET.search(line):
                line = _starred(line, _possible_values(line, path, strings))
            return self._telling.masked(file.values.masked(line) if file else line)

        return list(map(masked, lines))

    def has_secret(self, path: str) -> bool:
        return self._file(path) is not None

    def is_private(self, path: str) -> bool:
        """Is it a file with a secret that git ignores? Any digest of it can be guessed at."""
        return path not in self._tree and self._has_had_secret(path) and self._is_ignored(path)

    def _beside_secret(self, finding: Finding, file: _File) -> Finding:
        report, span = finding.report, finding.report.span
        is_secret = self._is_secret(finding.source, report)
        is_close = is_secret or bool(
            span and any(span.line <= n <= span.end_line for n in file.lines)
        )
        if is_secret:
            finding = _with_names_only(finding, file.text.content if file.text else "")
        finding = _reworded(finding, file.values.masked_closely if is_close else file.values.masked)
        return replace(finding, snippet=snippet(file.text, span) if file.text else "")

    def _of_the_past(self, finding: Finding, file: _File | None) -> Finding:
        """Its version of the file is gone, and with it all knowledge of where the secrets were."""
        line, is_secret = finding.snippet, self._is_secret(finding.source, finding.report)
        path = finding.report.path
        slices = [after_name(line)] if is_secret else _possible_values(line, path, ())
        if len(line) > 200 and not is_secret:  # it may be cut out of the middle of a string
            slices = [(0, len(line))]
        values = {value for start, end in slices for value in values_in(line[start:end])}
        line = _starred(line, slices)
        if is_secret:
            finding = _with_names_only(finding, line)
        known = Values({*values, *(file.values.all if file else ())})
        finding = replace(finding, report=replace(finding.report, fixes=()), snippet=line)
        return _reworded(finding, known.masked_closely)

    def _without_quotes(self, finding: Finding) -> Finding:
        report = finding.report
        if report.subject_kind is not SubjectKind.FILE or report.path in self._tree:
            return finding
        text = self._tree.text(report.path)
        code = text.content if text else finding.snippet
        line = (text.line(finding.line) if text else finding.snippet).strip()
        of_the_line = Values(filter(is_telling, [line, *values_in(line[slice(*after_name(line))])]))

        def unquoted(words: str) -> str:
            words = _QUOTED.sub(lambda q: _emptied(q) if q[2] in code else q[0], words)
            return of_the_line.masked_closely(words)

        return _reworded(replace(finding, report=replace(report, fixes=()), snippet=""), unquoted)

    def _is_secret(self, source: str, report: Report) -> bool:
        rule = source, report.code, report.tags
        if rule not in self._rules:
            is_tagged = Tag.SECRET in report.tags
            self._rules[rule] = is_tagged or is_about_secret(source, report, self._state.settings)
        return self._rules[rule]

    def _file(self, path: str) -> _File | None:
        if path not in self._files:
            is_flagged = path in self._values or self._tree.is_buffer(path)
            self._files[path] = self._read(path) if is_flagged else None
        return self._files[path]

    def _read(self, path: str) -> _File | None:
        findings = self._relocator.findings_in(path)
        reports = [f.report for f in findings if self._is_secret(f.source, f.report)]
        if not (reports or path in self._values):
            return None
        is_file = all(report.subject_kind is SubjectKind.FILE for report in reports)
        text = self._tree.text(path) if is_file else None
        found = (value for report in reports for value in values_of(report, text))
        values = Values({*found, *self._values.get(path, ())})
        if text is None:
            return _File(None, (), values)
        lines = list(text.lines)
        pieces = [piece for report in reports for piece in pieces_of(report, text)]
        pieces = [piece for piece in pieces if 0 < piece.line <= len(lines)]
        for number, start, end in pieces:
            lines[number - 1] = _starred(lines[number - 1], [(start, end)])
        content = self._telling.masked(values.masked("\n".join(lines)))
        return _File(Text(content), {piece.line for piece in pieces}, values)

    @cached_property
    def _values(self) -> dict[str, set[str]]:
        """By each file with a stored finding about a secret."""
        remembered = self._state.store.attached(_Remembered).by_source
        values: dict[str, set[str]] = {}
        for source in self._state.saved:
            # An import's findings follow a file that is moved.
            key = source.stored.last_run, self._state.settings, list(source.stored.findings)
            known = remembered.get(source.source_key)
            if known is None or known[0] != key:
                known = remembered[source.source_key] = key, self._values_of(source)
            for path, own in known[1].items():
                values[path] = values.get(path, set()) | own
        return values

    def _values_of(self, source: SourceResults) -> dict[str, set[str]]:
        values: dict[str, set[str]] = {}
        for path, findings in source.stored.findings.items():
            secrets = [
                f.anchored for f in findings if self._is_secret(source.name, f.anchored.report)
            ]
            texts = {d: source.text_of(path, d) for d in {seen.digest for seen in secrets} if d}
            for seen in secrets:
                values.setdefault(path, set()).update(
                    values_of(seen.report, texts.get(seen.digest))
                )
        return values

    @cached_property
    def _telling(self) -> Values:
        """Those that are masked in every file."""
        remembered = self._state.store.attached(_Remembered)
        known = remembered.telling
        if known[0] != self._values:
            every = (value for own in self._values.values() for value in own)
            known = remembered.telling = self._values, Values(filter(is_telling, every))
        return known[1]

    def _has_had_secret(self, path: str) -> bool:
        return self.has_secret(path) or path in self._past_paths

    @cached_property
    def _past_paths(self) -> set[str]:
        """Of resolved findings about secrets, and of acks: a clone has only those."""
        store = self._state.store
        said = [
            (key.source, finding.anchored.report)
            for key in store.results.last_runs()
            for finding in store.resolved.of(key)
        ]
        acks = {(ack.source, ack.code, ack.path) for ack in self._state.ack_set.acks}
        said += [(source, Report(code, "", Severity.INFO, path)) for source, code, path in acks]
        return {report.path for source, report in said if self._is_secret(source, report)}

    def _is_ignored(self, path: str) -> bool:
        if path not in self._ignored:
            file, answer = self._tree.file(path), None
            if is_inside(path) and path != ".":
                # Asked in its own folder, which may belong to a submodule.
                folder = next(parent for parent in file.parents if parent.is_dir())
                answer = git.ignored(folder, [os.fsencode(file.relative_to(folder))])
            self._ignored[path] = self._tree.is_inside(path) if answer is None else bool(answer)
        return self._ignored[path]


def _possible_values(line: str, path: str, shown: Collection[str]) -> list[tuple[int, int]]:
    """In code, strings and the likes of a key. In any other file, whatever follows a name."""
    if not has_grammar(path) or path.endswith("sh"):
        return [after_name(line)]
    strings = [found.span(2) for found in strings_in(line) if found[2] not in shown]
    bare = (found.span() for found in _BARE_VALUE.finditer(line) if is_telling(found[0]))
    return [*strings, *bare]


def _starred(line: str, slices: Iterable[tuple[int, int]]) -> str:
    for start, end in slices:
        line = line[:start] + stars(line[start:end]) + line[end:]
    return line


def _emptied(quoted: re.Match[str]) -> str:
    return quoted[1] + stars(quoted[2]) + quoted[1]


def _with_names_only(finding: Finding, shown: str) -> Finding:
    """Of what a secret's own message quotes, only what the masked code shows too is left."""
    report = finding.report
    message = report.message
    if value := quoted_value(report):
        message = f"{message[: -len(value) - 1]}{stars(value)}'"
    finding = replace(finding, report=replace(report, message=message))
    kept = f"{shown}\n{report.path}\n{report.code}"
    return _reworded(
        finding, lambda text: _QUOTED.sub(lambda q: q[0] if q[2] in kept else _emptied(q), text)
    )


def _reworded(finding: Finding, change: Callable[[str], str]) -> Finding:
    """A fix keeps its true text beside the masked one, or applying it would destroy the value."""

    def edit(old: Edit) -> Edit:
        shown = change(old.shown)
        return old if shown == old.shown else replace(old, masked=shown)

    report = finding.report
    report = replace(
        report,
        message=change(report.message),
        related=tuple(replace(other, message=change(other.message)) for other in report.related),
        fixes=tuple(
            replace(fix, title=change(fix.title), edits=tuple(map(edit, fix.edits)))
            for fix in report.fixes
        ),
        suppression=report.suppression and change(report.suppression),
    )
    ack = finding.ack and replace(finding.ack, reason=change(finding.ack.reason))
    return replace(finding, report=report, snippet=change(finding.snippet), ack=ack)


def _nameless(ack: Ack) -> Ack:
    return replace(ack, id=f"{ack.id.partition('_')[0]}_private")
