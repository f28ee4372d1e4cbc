"""An ack is for the code that was shown, however long the prompt, draft or form stayed open."""

import hashlib
from collections.abc import Collection, Mapping

import msgspec
from msgspec import Struct

from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review.refusal import refusal
from reef_lsp.engine.review.terms import usual_scope
from reef_lsp.model.ack import Scope
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding


class Seen(Struct, frozen=True, forbid_unknown_fields=True, rename="camel"):
    """A finding as a person saw it. It keeps its id through edits, so the id is not enough."""

    finding_id: str
    mark: str = msgspec.field(name="seen")  # digests of its code, its function and its flow
    name: str = ""  # for the refusal, as the finding may be gone by then


class ChangedSinceShown(ReefError):
    def __init__(self, name: str, what: str = "the code of") -> None:
        super().__init__(
            f"{what} {name} has changed since it was shown",
            "Nothing was acked. Review it again, as it is now.",
        )


def name_of(finding: Finding) -> str:
    return f"{finding.report.code} at {finding.place}"


def as_seen(view: View, finding: Finding, *, with_flow: bool = True) -> Seen:
    """Without the flow, which takes time, the finding's function stands in for it."""
    anchor = finding.anchor
    flow = view.relocator.flows.of(finding, whole=False).digest[:32] if with_flow else ""
    code = _digest(anchor.content, anchor.measure, anchor.wording)
    return Seen(finding.id, f"{code}.{_digest(anchor.context)}.{flow}", name_of(finding))


def all_as_seen(view: View, findings: Collection[Finding]) -> list[Seen]:
    view.relocator.flows.prepare(findings)
    return [as_seen(view, finding) for finding in findings]


def quickly_as_seen(view: View, findings: Collection[Finding]) -> list[Seen]:
    """For lists and menus: with the flow only where an ack would usually watch it."""
    wide = [f for f in findings if not refusal(f) and usual_scope(view, f) is not Scope.STATEMENT]
    seen = {each.finding_id: each for each in all_as_seen(view, wide)}
    return [seen.get(f.id) or as_seen(view, f, with_flow=False) for f in findings]


def require_same_code(view: View, seen: Collection[Seen]) -> list[Finding]:
    """Those findings now. It comes first, so that one that is gone is still refused by name."""
    findings = {finding.id: finding for finding in view.findings}
    for then in seen:
        if then.finding_id not in findings:
            raise ChangedSinceShown(then.name or then.finding_id)
        require_as_seen(view, findings[then.finding_id], Scope.STATEMENT, {then.finding_id: then})
    return [findings[then.finding_id] for then in seen]


def require_as_seen(view: View, finding: Finding, scope: Scope, seen: Mapping[str, Seen]) -> None:
    """Refuses if anything differs that an ack of this scope would watch."""
    if finding.id not in seen:
        raise ChangedSinceShown(name_of(finding))
    code, context, flow = _parts(seen[finding.id])
    is_wide = scope is not Scope.STATEMENT
    now = _parts(as_seen(view, finding, with_flow=is_wide and bool(flow)))
    if code != now[0]:
        raise ChangedSinceShown(name_of(finding))
    if is_wide and flow != now[2]:
        raise ChangedSinceShown(name_of(finding), "the code that reaches")
    if is_wide and (scope is Scope.FUNCTION or not flow) and context != now[1]:
        raise ChangedSinceShown(name_of(finding), "the code around")


def _parts(seen: Seen) -> list[str]:
    return f"{seen.mark}..".split(".")[:3]


def _digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:32]
