"""Make a convention of the places that follow it."""

from collections.abc import Sequence

from reef_lsp.index.conventions.values import Convention, ConventionKind, Example

_MOST_EXAMPLES = 5


def tally(
    kind: ConventionKind, name: str, summary: str, places: Sequence[Example], out_of: int
) -> Convention:
    paths = tuple(sorted({place.path for place in places}))
    return Convention(
        kind, name, summary, len(places), out_of, tuple(places[:_MOST_EXAMPLES]), paths
    )
