"""Why an ack does not hold the finding that it was placed on, or that took its place."""

from datetime import date

from reef_lsp.acks import dependencies
from reef_lsp.acks.match.candidates import Candidate, CandidateSource
from reef_lsp.analyzers.definition import shipped
from reef_lsp.model.ack import Ack, AckKind, Cause, Scope
from reef_lsp.model.anchor import Reviewed


def why_not(ack: Ack, candidate: Candidate, source: CandidateSource, today: date) -> Cause | None:
    """For a finding with the ack's content. None if the ack holds it."""
    before, now = ack.anchor, candidate.anchor
    if reviewed_nothing(ack):
        return Cause.REVIEWED_NOTHING
    if ack.scope is Scope.FUNCTION and before.context != now.context:
        return Cause.CONTEXT_CHANGED
    if ack.flow and not source.flow_digest(candidate).startswith(ack.flow):
        return Cause.CONTEXT_CHANGED
    if before.wording and now.wording and before.wording != now.wording:
        return Cause.FINDING_CHANGED
    if before.measure is not None:
        if now.measure is None:
            return Cause.FINDING_CHANGED
        if now.measure > before.measure:
            return Cause.MEASURE_GREW
    return Cause.EXPIRED if ack.expires and ack.expires < today else None


def why_lost(ack: Ack, candidate: Candidate, source: CandidateSource, today: date) -> Cause:
    """For a finding that stands where the ack's did."""
    before, now = ack.anchor, candidate.anchor
    if reviewed_nothing(ack):
        return Cause.REVIEWED_NOTHING
    if before.content == now.content:
        return Cause.AMBIGUOUS
    if before.statement != now.statement or (before.code != now.code and before.body != now.body):
        return Cause.CODE_CHANGED
    if before.names != now.names or ack.analyzer_version == candidate.analyzer_version != "":
        return Cause.FINDING_CHANGED
    # These are renewed in bulk, unseen, so nothing else may be amiss with them.
    return why_not(ack, candidate, source, today) or Cause.ANALYZER_CHANGED


def reviewed_nothing(ack: Ack) -> bool:
    """Algorithm 1 took neither code nor message from a finding on a whole file, or at 1:1."""
    if ack.algorithm > 1 or ack.anchor.reviewed is not Reviewed.FILE:
        return False
    lists_packages = dependencies.lists_packages(ack.path)
    if ack.scope is Scope.FUNCTION:
        # It took all of the file, which says nothing about a new advisory under the same rule.
        return lists_packages and not dependencies.names_an_advisory(ack.code)
    # A linter's own rule, such as a missing docstring, means one thing in one file.
    is_linted = ack.source in shipped() and not (ack.source_key.imported or lists_packages)
    return not (ack.kind is AckKind.BASELINE and is_linted)
