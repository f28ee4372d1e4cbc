"""Whether what reaches a finding has changed since its source last looked."""

from reef_lsp.acks.anchoring import reviewed_span
from reef_lsp.anchors.flow import Flows
from reef_lsp.engine.findings.relocate import Relocator
from reef_lsp.files.tree import Overlay
from reef_lsp.model.finding import Finding, Freshness


def flow_is_unseen(relocator: Relocator, finding: Finding) -> bool:
    """Then the report may be about other code than the ack would be, and has to be made again."""
    tree, path = relocator.tree, finding.report.path
    is_stale, is_imported = finding.freshness is Freshness.STALE, finding.source_key.imported
    if not (is_stale or is_imported):
        return False  # all that its analyzer reads is as it was
    sources = (each for each in relocator.state.sources if each.source_key == finding.source_key)
    source = next(sources, None)
    stored = source.stored.findings.get(path, ()) if source else ()
    seen = next((each.anchored for each in stored if each.id == finding.id), None)
    if source is None or seen is None:
        return False  # it comes from a ticket, which pins the flow itself

    def has_changed(other: str) -> bool:
        # Only flagged files are kept as they were, so of another any change has to count.
        known = source.stored.coverage.get(other)
        return known is not None and known.digest != tree.digest(other)

    if seen.digest == tree.digest(path) and not source.uncovered:
        return False
    flow = relocator.flows.of(finding)
    if any(has_changed(place.path) for place in flow.watched if place.path != path):
        return True
    if seen.digest == tree.digest(path):
        return False
    earlier = source.text_of(path, seen.digest)
    if earlier is None:
        return True
    span = reviewed_span(seen.report.span, finding.anchor)
    return Flows(Overlay(tree, {path: earlier})).of(path, span).digest != flow.digest
