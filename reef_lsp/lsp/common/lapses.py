"""The line that a diagnostic gets when an ack has lapsed there."""

import re

from reef_lsp.model.ack import Lapse

LAPSE_MARK = ". Its reason was: "
_LAPSE = re.compile(rf"\nAck \w+ (?:lapsed|expired) [^\n]*?{re.escape(LAPSE_MARK)}.*", re.DOTALL)


def with_lapse(message: str, lapse: Lapse) -> str:
    return f"{message}\n{lapse.summary}{LAPSE_MARK}{lapse.ack.reason}"


def without_lapse(message: str) -> str:
    return _LAPSE.sub("", message)
