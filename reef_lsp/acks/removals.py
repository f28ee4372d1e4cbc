"""Notes of acks that were removed for good.

`tidy` rewrites an ack under another name, so a merge would otherwise bring back, as one branch's
copy, what the other branch took back. Git cannot see that they are one review.
"""

import hashlib
from collections.abc import Iterable, Sequence

from reef_lsp.acks.folder import ACKS_FOLDER
from reef_lsp.model.ack import Ack
from reef_lsp.model.decoding import decode

REMOVALS_FOLDER = f"{ACKS_FOLDER}/.removed"
ENDING = ".txt"


def note(removed: Iterable[Ack], kept: Iterable[Ack]) -> dict[str, bytes]:
    """A merge can leave two copies of a review, and removing one must not cancel the other."""
    ids = {ack.copy_of or ack.id for ack in removed} - {ack.copy_of for ack in kept}
    data = "".join(f"{id_}\n" for id_ in sorted(ids)).encode()
    name = f"{REMOVALS_FOLDER}/{hashlib.sha256(data).hexdigest()[:16]}{ENDING}"
    return {name: data} if ids else {}


def spent_copies(acks: Sequence[Ack], notes: Iterable[bytes]) -> set[str]:
    """The ids of the copies whose review was removed, or replaced by a new one."""
    gone = {id_ for data in notes for id_ in decode(data).split()}
    gone |= replaced(acks)
    return {ack.id for ack in acks if ack.copy_of and gone & {ack.copy_of, ack.replaces}}


def replaced(acks: Iterable[Ack]) -> set[str]:
    """The ids of the acks that a new review has taken over from. They may still be there."""
    return {ack.replaces for ack in acks if ack.replaces and not ack.copy_of}
