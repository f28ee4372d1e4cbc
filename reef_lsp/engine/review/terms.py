"""The terms that a person gives, and those that stand in for what they leave out."""

from datetime import date, timedelta
from typing import Literal

from reef_lsp.acks import policy
from reef_lsp.engine.findings.view import View
from reef_lsp.model import clock
from reef_lsp.model.ack import Ack, AckKind, Scope
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding

Expiry = date | Literal["never"] | None  # None: nothing was said


def read_expiry(text: str | None) -> Expiry:
    if not (text := (text or "").strip()):
        return None
    return "never" if text.lower() == "never" else policy.parse_expiry(text, clock.today())


def read_scope(text: str | None) -> Scope | None:
    if text and text not in list(Scope):
        raise ReefError(f"{text!r} is not a scope", f"Use one of: {', '.join(Scope)}.")
    return Scope(text) if text else None


def lapsed_review(finding: Finding) -> Ack | None:
    ack = finding.lapse.ack if finding.lapse else None
    return ack if ack and ack.kind is AckKind.REVIEW else None


def usual_scope(view: View, finding: Finding) -> Scope:
    """The scope that an ack of it gets, unless another is chosen."""
    lapsed = lapsed_review(finding)
    return lapsed.scope if lapsed else view.default_scope(finding)


def extended(old: Ack) -> date | None:
    """As long again as it was first given, so that renewing never makes an ack permanent."""
    if old.expires is None:
        return None
    days = min(max(policy.lifetime(old), 1), (date.max - clock.today()).days)
    return clock.today() + timedelta(days)


def kept_expiry(finding: Finding) -> date | None:
    """That of the ack that lapsed here, so that an edit never makes an ack permanent."""
    lapsed = lapsed_review(finding)
    if lapsed is None or lapsed.expires is None:
        return None
    return lapsed.expires if lapsed.expires >= clock.today() else extended(lapsed)
