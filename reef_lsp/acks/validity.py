"""What a stored ack or baseline entry must be like, in any format, to hold anything."""

import re

from reef_lsp.model.ack import FLOW_DIGITS, Ack, Scope
from reef_lsp.model.anchor import ALGORITHM

FORMAT = 2
_DIGEST = re.compile(r"[0-9a-f]{64}")


class Unusable(ValueError):
    """Says why a file or line holds nothing."""


def check_versions(content: object) -> None:
    if isinstance(content, dict):
        for key, known in (("format", FORMAT), ("algorithm", ALGORITHM)):
            version = content.get(key)
            if isinstance(version, int) and version > known:
                raise Unusable(f"it comes from a newer Reef ({key} {version}); upgrade Reef")


def checked(ack: Ack) -> Ack:
    if not is_inside(ack.path):
        raise Unusable("its path points outside the workspace")
    if ack.algorithm < 1:
        raise Unusable(f"there is no algorithm {ack.algorithm}")
    needed = [ack.anchor.code, *([ack.anchor.context] if ack.scope is Scope.FUNCTION else [])]
    is_old_function = ack.scope is Scope.FUNCTION and ack.algorithm == 1
    lacks_flow = ack.scope is not Scope.STATEMENT and len(ack.flow) != FLOW_DIGITS
    if not all(map(_DIGEST.fullmatch, needed)) or (lacks_flow and not is_old_function):
        raise Unusable("its anchor has no digest of the reviewed code")
    return ack


def is_inside(path: str) -> bool:
    is_absolute = re.match(r"/|\\(?!x)|[A-Za-z]:[/\\]", path)
    return (
        bool(path) and "\0" not in path and not is_absolute and ".." not in re.split(r"[/\\]", path)
    )
