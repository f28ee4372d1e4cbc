"""The findings that a run is asked to resolve."""

from collections.abc import Collection, Sequence

from reef_lsp.engine import Workspace, in_reading_order
from reef_lsp.engine.review.targets import Targets, unknown
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding
from reef_lsp.model.source import SourceState
from reef_lsp.settings.reading import nearest


def spellings(finding: Finding) -> set[str]:
    """The ways in which a request may name its rule."""
    return {finding.report.code, f"{finding.source}:{finding.report.code}"}


def select(workspace: Workspace, ids: Sequence[str], codes: Collection[str]) -> list[Finding]:
    """Those named, and every open finding of `codes`. With neither, there are none."""
    if not (ids or codes):
        return []
    view = workspace.run().view()
    known, chosen = Targets(view.findings), []
    unresolved = [finding for finding in view.findings if finding.is_unresolved]
    for id_ in ids:
        if not (found := known.find(id_)):
            raise unknown(id_)
        chosen += found
    for code in codes:
        found = [f for f in unresolved if code in spellings(f)]
        if not found:
            unheard = (s for s in view.sources if s.remedy or s.state is SourceState.FAILED)
            if silent := next((s for s in unheard if not s.is_current), None):
                raise ReefError(f"no finding of {code} is known: {silent.detail}", silent.remedy)
            open_codes = {finding.report.code for finding in unresolved}
            remedy = nearest(code, open_codes) if len(open_codes) in range(1, 30) else ""
            raise ReefError(
                f"no open finding has the code {code}", f"{remedy} `reef check` lists them.".strip()
            )
        chosen += found
    return sorted({finding.id: finding for finding in chosen}.values(), key=in_reading_order)
