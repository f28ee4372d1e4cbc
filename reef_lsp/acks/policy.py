"""What a team's policy allows to be acked, and for how long."""

import re
from datetime import date, timedelta

from reef_lsp.acks import rules
from reef_lsp.model import clock
from reef_lsp.model.ack import Ack, AckKind
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.schema import Settings


def objection(ack: Ack, settings: Settings) -> str | None:
    """Why the policy refuses an ack or a baseline entry, signatures apart."""
    policy = settings.policy
    if not (policy.forbid or policy.must_expire or policy.max_days):
        return None
    names = rules.names_of(ack.source, ack.code, settings.acks)
    if any(rules.matches(policy.forbid, ack.source, name) for name in names):
        return f"the policy does not allow {ack.code} to be acked or baselined"
    if ack.expires is None:
        if any(rules.matches(policy.must_expire, ack.source, name) for name in names):
            what = "an ack that expires" if ack.kind is AckKind.BASELINE else "an expiry date"
            return f"the policy requires {what} for {ack.code}"
    elif policy.max_days:
        # The second test is for a review that is dated in the future.
        remaining = (ack.expires - clock.today()).days
        if not 0 <= lifetime(ack) <= policy.max_days or remaining > policy.max_days:
            return f"the policy allows an expiry at most {policy.max_days} days after the review"
    return None


def lifetime(ack: Ack) -> int:
    """Days from the review to the expiry; -1 if there is no telling."""
    try:
        return (ack.expires - date.fromisoformat(ack.at[:10])).days if ack.expires else -1
    except ValueError:
        return -1


def parse_expiry(text: str, today: date) -> date:
    try:
        days = re.fullmatch(r"([0-9]+)d", text.strip())
        expiry = today + timedelta(int(days[1])) if days else date.fromisoformat(text.strip())
    except (ValueError, OverflowError) as error:
        raise ReefError(
            f"cannot read the expiry {text!r}", "Give a date as YYYY-MM-DD, or days as in `90d`."
        ) from error
    if expiry < today:
        raise ReefError(f"the expiry {expiry} is in the past", "Give today's date or a later one.")
    return expiry
