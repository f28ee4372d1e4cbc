"""What the formats for CI all have to say, beyond a finding's own message."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reef_lsp.cli import terminal
from reef_lsp.cli.ack_lines import review_of
from reef_lsp.cli.formats.output import Output
from reef_lsp.files import git
from reef_lsp.files.paths import from_os
from reef_lsp.model.finding import Finding, Status
from reef_lsp.model.report import SubjectKind
from reef_lsp.model.source import SourceStatus

_WORDS = re.compile(r"[^\t\r\n]+")


class Notice(NamedTuple):
    """Something that fails the check and is no finding."""

    text: str
    path: str | None = None
    line: int = 1


def as_text(text: str) -> str:
    """Like `terminal.plain`, for formats that have their own way to carry line ends."""
    return _WORDS.sub(lambda found: terminal.plain(found[0]), text)


def repository_prefix(listing: Output) -> str:
    """The workspace's folder in its repository, as `web/`. CI services count from the git root."""
    answer = git.ask(listing.session.workspace.root, "rev-parse", "--show-prefix") or b""
    return from_os(answer.decode(errors="surrogateescape").removesuffix("\n"))


def notes_on(listing: Output, finding: Finding) -> Iterator[str]:
    if finding.report.subject_kind is SubjectKind.EXTERNAL:
        yield f"It is in {finding.place}, which is not in this workspace."
    if finding.status is Status.STALE:
        yield "Stale: something has changed since this was reported."
    elif finding.status is Status.RESOLVED:
        yield "Resolved."
    if finding.ack:
        yield f"Held by {finding.ack.id}, {review_of(finding.ack)}"
    if finding.lapse:
        yield f"{finding.lapse.summary}. It was made {review_of(finding.lapse.ack)}"
        if change := listing.change_for_ci(finding):
            yield "\n".join(["Changed since the review:", *change])
    if note := listing.baseline_note(finding):
        yield note
    if command := listing.ack_command(finding, for_ci=True):
        yield f"To ack it: {command}"


def shortfall_of(status: SourceStatus) -> str | None:
    """Why a source's silence means nothing."""
    if status.stand_in and status.is_current:
        return f"{status.name} {status.detail.rstrip('.')}. {status.remedy}".strip()
    if status.is_current or status.is_idle:
        return None
    state = status.state.replace("_", " ")
    return f"{status.name} ({state}): {status.detail.rstrip('.')}. {status.remedy}".strip()


def objections_of(listing: Output) -> list[Notice]:
    if listing.check is None:
        return []
    return [
        *(
            Notice(f"The policy forbids new suppression comments: {c.text}", c.path, c.line)
            for c in listing.check.new_comments
        ),
        *(
            Notice("The check relied on this file, and it is not staged.", f)
            for f in listing.check.unstaged
        ),
    ]


def notices_of(listing: Output) -> list[Notice]:
    notices = [Notice(text) for text in map(shortfall_of, listing.sources) if text]
    gaps = listing.check.gaps if listing.check else ()
    notices += [Notice(f"{problem.cause}. {problem.remedy}".strip()) for problem in gaps]
    notices += objections_of(listing)
    if not (listing.sources or gaps):
        notices.append(Notice("Nothing was checked, as there is no source."))
    return notices
