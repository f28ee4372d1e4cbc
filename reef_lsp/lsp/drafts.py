"""Drafts: how a client with no Reef code is asked for a reason."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from reef_lsp.engine import Seen, View, all_as_seen, watch_of
from reef_lsp.lsp.common import DRAFT_SUFFIX
from reef_lsp.model.errors import counted
from reef_lsp.model.finding import Finding
from reef_lsp.settings.home import state_folder, unusable_home

SUBMIT = "Submit acknowledgement"
_FIELD = re.compile(r"(scope|expires):(.*)")
_COMMENT = re.compile(r"#(\s.*)?")  # so that a reason can start with "#123"
_LISTED = 10


@dataclass(frozen=True)
class Draft:
    file: Path
    root: Path
    findings: Sequence[Finding]
    seen: Sequence[Seen]

    @property
    def ids(self) -> list[str]:
        return [finding.id for finding in self.findings]


@dataclass(frozen=True)
class Answers:
    reason: str
    scope: str = ""
    expires: str = ""
    replace: bool = False


def write(
    view: View, findings: Sequence[Finding], kept: Answers, earlier: Iterable[Draft]
) -> Draft:
    """Outside the project, which asking a question must not change."""
    root, seen = view.state.root, all_as_seen(view, findings)
    for draft in earlier:  # one about this very code may have typing in it
        if (draft.root, draft.seen) == (root, seen) and draft.file.exists():
            return draft
    rule = re.sub(r"[^A-Za-z0-9]+", "-", findings[0].report.code)[:40]
    file = state_folder(root) / "drafts" / f"{rule}-{os.urandom(3).hex()}{DRAFT_SUFFIX}"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(_form(view, findings, kept), encoding="utf-8", errors="replace")
    except OSError as error:
        raise unusable_home(file.parent, error.strerror) from error
    return Draft(file, root, findings, seen)


def read(content: str) -> Answers:
    fields, reason = {}, []
    for line in map(str.strip, content.removeprefix("\ufeff").splitlines()):
        if field := _FIELD.fullmatch(line):
            fields[field[1]] = field[2].strip()
        elif line and not _COMMENT.fullmatch(line):
            reason.append(line)
    return Answers(" ".join(reason), fields.get("scope", ""), fields.get("expires", ""))


def _form(view: View, findings: Sequence[Finding], kept: Answers) -> str:
    listed = []
    for finding in findings[:_LISTED]:
        listed.append(f"  {finding.place} {finding.report.code} {finding.report.message}")
        listed += [f"    {finding.lapse.summary}. This renews it."] if finding.lapse else []
        listed += [f"    {line}" for line in watch_of(view, finding).lines()]
    if len(findings) > _LISTED:
        listed.append(f"  and {len(findings) - _LISTED:,} more")
    comments = [
        f'Type the reason above, then choose the code action "{SUBMIT}".',
        "Saving or closing this file submits nothing.",
        "",
        f"It acknowledges {counted(len(findings), 'finding')}:",
        *listed,
        "",
        "Optional: a scope (statement, flow or function), and an expiry (a date, 90d or never).",
    ]
    # On one line each, or an analyzer's message would become part of the reason.
    lines = [f"# {' '.join(comment.splitlines())}".rstrip() for comment in comments]
    fields = (f"scope: {kept.scope}".strip(), f"expires: {kept.expires}".strip())
    return "\n".join([" ".join(kept.reason.split()), "", *lines, *fields, ""])
