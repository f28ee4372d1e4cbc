"""The workspace's chain as an export, keyed if there is a secret."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from reef_lsp import evidence
from reef_lsp.engine.workspace import Workspace
from reef_lsp.evidence.log import SECRET_VARIABLE
from reef_lsp.evidence.record import parse_unauthenticated
from reef_lsp.model.errors import ReefError


def export_chain(workspace: Workspace, secret: str | None) -> Iterator[bytes]:
    """Whoever has a secret accepts no unkeyed chain. The records keep their ids."""
    chain = workspace.store.chain
    if secret is None:
        yield from chain.export()
        return
    result = workspace.verify()
    if result.problem:
        raise ReefError(
            f"the chain is broken: {result.problem}",
            f"A keyed export would vouch for it. Unset {SECRET_VARIABLE} to export it as it is.",
        )

    def records() -> Iterator[evidence.Record]:
        for data, _ in islice(chain.entries(), result.chain.length):
            record, integrity = parse_unauthenticated(data, secret)
            yield replace(record, integrity=integrity)

    def links() -> Iterator[bytes]:
        link = None
        for record in records():
            link = evidence.link_after(link, record, secret)
            yield evidence.canonical(link.to_wire())

    with workspace.store.reading():
        wires = (evidence.canonical(record.to_wire()) for record in records())
        yield from evidence.write_export(wires, links())
