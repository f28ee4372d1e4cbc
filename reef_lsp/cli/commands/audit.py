"""`reef audit-pack` and `reef audit-verify`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from reef_lsp.cli import terminal
from reef_lsp.cli.session import Session
from reef_lsp.model.errors import counted

if TYPE_CHECKING:
    from reef_lsp.agents.audit.contents import LeftOut

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("work", metavar="[DIR]", required=False, type=_PATH)
@click.option("--out", metavar="DIR", required=True, type=_PATH, help="A new folder for the pack.")
@click.option("--since", metavar="REF", help="Add the team's decisions in git since this commit.")
@click.option(
    "--export",
    "exports",
    metavar="PATH",
    multiple=True,
    type=_PATH,
    help="Add a chain that CI exported, or a folder of them. Repeatable.",
)
def audit_pack(work: Path | None, out: Path, since: str | None, exports: tuple[Path, ...]) -> int:
    """Bundle a run, a fleet or the workspace for an auditor."""
    from reef_lsp.agents.audit.contents import Broken  # `reef --help` does without these
    from reef_lsp.agents.audit.packing import pack

    try:
        packed = pack(Session().workspace, work, out, since, exports)
    except Broken as broken:
        terminal.error(broken.cause, "Only what verifies is packed, so nothing was written.")
        return terminal.NO
    backed = sum(bool(row.evidence) for row in packed.controls)
    terminal.say(
        f"Packed the {packed.of} into {out}, with {counted(packed.chains, 'chain')}.",
        *_left_out(packed.left_out),
        f"{backed} of {len(packed.controls)} controls have evidence. This is no certification.",
        f"Its id is {packed.id}. Send that apart from the pack, for `reef audit-verify --id`.",
    )
    return terminal.FINE


@click.command()
@click.argument("folder", metavar="DIR", type=_PATH)
@click.option("--id", "expected", metavar="ID", help="The id that `reef audit-pack` printed.")
def audit_verify(folder: Path, expected: str | None) -> int:
    """Check every byte of a pack, and every chain in it."""
    from reef_lsp.agents.audit.checking import check_pack
    from reef_lsp.agents.audit.contents import Broken

    try:
        checked = check_pack(folder)
    except Broken as broken:
        terminal.say(f"The pack does not verify: {broken.cause}")
        return terminal.NO
    size = f"{counted(len(checked.manifest.files), 'file')}, {counted(checked.chains, 'chain')}"
    is_expected = expected is None or expected.strip() == checked.id
    if expected is None:
        anchored = "no. Give `--id`, or a pack that was wholly made anew would not show."
    else:
        anchored = "yes, it has the given id." if is_expected else "no. It is another pack."
    terminal.say(
        f"The pack is consistent: {size}, id {checked.id}.",
        *_left_out(checked.left_out),
        f"Anchored: {anchored}",
        f"Signed: no{', but it is keyed with the secret' if checked.manifest.keyed else ''}.",
    )
    return terminal.FINE if is_expected else terminal.NO


def _left_out(it: "LeftOut") -> list[str]:
    lines = [f"Left out: {each.file}, as {each.why}." for each in it.left_out]
    return lines + [f"Left out: the secrets in {name}, which are masked." for name in it.masked]
