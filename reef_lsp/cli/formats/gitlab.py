"""`--format gitlab`: a code quality report."""

import hashlib
from collections import Counter

from reef_lsp.cli import terminal
from reef_lsp.cli.formats import notices
from reef_lsp.cli.formats.output import Output
from reef_lsp.engine import Json
from reef_lsp.model.report import Severity, SubjectKind
from reef_lsp.settings.reading import SETTINGS_FILE

_SEVERITIES = {Severity.ERROR: "major", Severity.WARN: "minor", Severity.INFO: "info"}


def write(listing: Output) -> None:
    report = _Report(notices.repository_prefix(listing))
    # An empty report reads as clean, and issues are all that one can hold.
    for notice in notices.notices_of(listing):
        lines = notice.line, notice.line
        report.add(notice.text, "reef", "blocker", notice.text, notice.path, lines)
    for finding in listing.findings:
        found, span = finding.report, finding.report.span
        is_here = found.subject_kind is SubjectKind.FILE
        report.add(
            finding.match_id,
            f"{finding.source}/{found.code}",
            _SEVERITIES[found.severity] if finding.is_unresolved else "info",
            " · ".join([f"{found.code}: {found.message}", *notices.notes_on(listing, finding)]),
            found.path if is_here else None,
            (span.line, span.end_line) if span and is_here else (1, 1),
        )
    terminal.write_json(report.issues)


class _Report:
    def __init__(self, prefix: str) -> None:
        self.issues: list[Json] = []
        self._prefix = prefix
        self._seen = Counter[tuple[str, str]]()

    def add(
        self,
        key: str,
        rule: str,
        severity: str,
        text: str,
        path: str | None,
        lines: tuple[int, int],
    ) -> None:
        """GitLab wants a path for everything, and shows one issue for each fingerprint."""
        path = self._prefix + (path or SETTINGS_FILE)
        self._seen[path, key] += 1
        identity = f"{path}\0{key}\0{self._seen[path, key]}"
        self.issues.append(
            {
                "description": terminal.plain(text),
                "check_name": terminal.plain(rule),
                "fingerprint": hashlib.sha256(identity.encode(errors="replace")).hexdigest(),
                "severity": severity,
                "location": {
                    "path": notices.as_text(path),
                    "lines": {"begin": lines[0], "end": lines[1]},
                },
            }
        )
