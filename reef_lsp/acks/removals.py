"""Notes of acks that were removed for good.

`tidy` rewrites an ack under another name, so a merge would otherwise bring back, as one branch's
copy, what the other branch took back. Git cannot see that they are one review.
"""

import hashlib
from collections.abc import Collection, Iterable, Sequence

from reef_lsp.acks.folder import ACKS_FOLDER
from reef_lsp.model.ack import Ack
from reef_lsp.model.decoding import decode

REMOVALS_FOLDER = f"{ACKS_FOLDER}/.removed"
ENDING = ".txt"


def note(acks: Collection[Ack]) -> dict[str, bytes]:
    data = "".join(sorted({f"{ack.copy_of or ack.id}\n" for ack in acks})).encode()
    name = f"{REMOVALS_FOLDER}/{hashlib.sha256(data).hexdigest()[:16]}{ENDING}"
    return {name: data} if acks else {}


def spent_copies(acks: Sequence[Ack], notes: Iterable[bytes]) -> set[str]:
    """The ids of the copies whose review was removed, or replaced by a new one."""
    gone = {id_ for data in notes for id_ in decode(data).split()}
    gone |= {ack.replaces for ack in acks if ack.replaces and not ack.copy_of}
    return {ack.id for ack in acks if ack.copy_of in gone}
