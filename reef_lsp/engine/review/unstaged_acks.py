"""Whether the commit that is being made has the acks that a check relied on."""

import os

from reef_lsp.acks import baseline, folder
from reef_lsp.acks.folder import AckEntry
from reef_lsp.engine.findings.view import View
from reef_lsp.files import git
from reef_lsp.model.ack import AckKind, AckState
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import SubjectKind


def unstaged_acks(view: View) -> list[str]:
    """The ack and baseline files without which a finding in a tracked file would be open."""
    root, ack_set = view.state.disk.root, view.state.ack_set
    # For `git commit -a` and `git commit PATH`, git gives a hook another index.
    index = git.staged(root, os.environ.get("GIT_INDEX_FILE"))
    if index is None:
        raise ReefError("--staged-acks needs a git repository", "Leave it out, or run `git init`.")
    relied = [
        (finding.id, finding.ack)
        for finding in view.findings
        if finding.ack and finding.ack.kind is not AckKind.INLINE
        if finding.report.path in index
        or (finding.report.subject_kind is not SubjectKind.FILE and not finding.ack.private)
    ]
    if not relied:
        return []
    files = sorted({file for each in ack_set.files_of.values() for file in each} & set(index))
    staged = set()
    for file, data in zip(
        files, git.staged_contents(root, [index[file] for file in files]), strict=True
    ):
        is_ack = file.startswith(folder.ACKS_FOLDER)
        entries = [folder.parse_ack(file, data)] if is_ack else baseline.parse(file, data)
        staged |= {entry.ack.id for entry in entries if isinstance(entry, AckEntry)}
    if unstaged := [(id_, ack) for id_, ack in relied if ack.id not in staged]:
        # Two branches may have acked one finding, and either ack will do.
        holding = (s for s in view.acks if s.state is AckState.HOLDING and s.ack.id in staged)
        covered = {finding_id for status in holding for finding_id in status.finding_ids}
        unstaged = [(id_, ack) for id_, ack in unstaged if id_ not in covered]
    missing = {ack_set.files_of[ack.id][0] for _, ack in unstaged}
    if view.state.settings.policy.require_signatures:
        limit = baseline.MAX_BASELINE_BYTES
        missing |= set(
            folder.read_folder(root, baseline.SIGNATURES_FOLDER, ".json", limit)[0]
        ) - set(index)
    return sorted(missing)
