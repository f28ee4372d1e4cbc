"""Build a pack: whole, and checked as copied, or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from reef_lsp import evidence
from reef_lsp.acks.folder import ACKS_FOLDER, MAX_ACK_BYTES, read_folder
from reef_lsp.agents.audit import contents, controls, history
from reef_lsp.agents.audit.contents import Broken, to_json
from reef_lsp.agents.audit.manifest import Subject, write_manifest
from reef_lsp.agents.audit.withholding import withhold
from reef_lsp.agents.journal import require_empty
from reef_lsp.agents.recorded import Recorded, is_anchored, recorded_in
from reef_lsp.engine import Workspace, json
from reef_lsp.evidence.log import secret_from_environment
from reef_lsp.files import git
from reef_lsp.files.paths import REEF_FOLDER, to_os
from reef_lsp.model import clock
from reef_lsp.model.errors import ReefError

_NO_WORKSPACE = "The pack was not made in the workspace of this work, so it has no acks to report."


class Packed(Struct, frozen=True):
    id: str
    of: Subject
    chains: int
    controls: Sequence[controls.Row]
    left_out: contents.LeftOut


def pack(
    workspace: Workspace,
    work: Path | None,
    out: Path,
    since: str | None = None,
    exports: Sequence[Path] = (),
) -> Packed:
    """`work` is a run's or a fleet's folder. Raises Broken for evidence that does not verify."""
    recorded = recorded_in(work) if work else None
    out, of = Path(os.path.realpath(out)), recorded.kind if recorded else "workspace"
    if work and out.is_relative_to(os.path.realpath(work)):
        raise ReefError(f"a pack inside {work} would break its seal", "Give `--out` another place.")
    require_empty(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".reef-pack-", dir=out.parent) as staging:
        folder = Path(staging, "pack")
        folder.mkdir()
        belongs = _add_work(folder, recorded, workspace) if recorded else True
        if belongs or since or (workspace.root / REEF_FOLDER).is_dir():
            _add_workspace(folder, workspace, since)
        else:
            (folder / contents.ACK_REPORT).write_bytes(to_json({"acks": [], "note": _NO_WORKSPACE}))
        if since is not None:
            _write_chain(folder / contents.HISTORY, history.history_since(workspace.root, since))
            committed = workspace.root / history.EXPORTS_FOLDER
            exports = [*exports, *([committed] if committed.is_dir() else [])]
        _add_exports(folder, exports)
        left_out = withhold(folder, workspace.snapshot())
        tally = controls.Tally()
        chains = contents.check_evidence(folder, of, tally.add)
        control_map = tally.control_map()
        (folder / contents.CONTROLS).write_bytes(to_json(control_map))
        (folder / contents.CONTROLS_PAGE).write_bytes(controls.as_markdown(control_map).encode())
        id_ = write_manifest(folder, of, secret_from_environment())
        _move(folder, out)
    return Packed(id_, of, chains, control_map.controls, left_out)


def _add_work(folder: Path, recorded: Recorded, workspace: Workspace) -> bool:
    """Was it done in this workspace?"""
    seal = contents.sealed(recorded, recorded.folder)
    belongs = is_anchored(seal, workspace.store)
    if belongs is False:
        raise Broken(f"the workspace's chain has another seal for {seal.subject.id}")
    shutil.copytree(recorded.folder, folder / recorded.kind, symlinks=True)
    data, proof = contents.replay_of(recorded, seal)
    (folder / contents.REPLAY).write_bytes(data)
    (folder / contents.REPLAY_PROOF).write_bytes(to_json(proof))
    return bool(belongs)


def _add_workspace(folder: Path, workspace: Workspace, since: str | None) -> None:
    store, root, result = workspace.store, workspace.root, workspace.verify()
    if result.problem:
        raise Broken(f"the workspace's chain is broken: {result.problem}")
    for invalid in result.invalid:
        raise Broken(f"{invalid.file} is invalid: {invalid.problem}")
    (folder / contents.ACK_FILES).mkdir(parents=True)
    with store.reading(), open(folder / contents.CHAIN, "wb") as opened:
        opened.writelines(store.chain.export())
        if checkpoint := store.chain.checkpoint():
            (folder / contents.CHECKPOINT).write_bytes(checkpoint.to_bytes())
    for name, data in read_folder(root, ACKS_FOLDER, ".json", MAX_ACK_BYTES)[0].items():
        (folder / contents.ACK_FILES / to_os(name.rpartition("/")[2])).write_bytes(data)
    view = workspace.snapshot().view()
    report = {
        "at": clock.now(),
        "commit": git.head(root),
        "since": git.commit_of(root, since) if since else None,
        "acks": json.acks_json(view),
        "baselineEntries": result.baselined,
        "sources": list(map(json.source_json, view.sources)),
    }
    (folder / contents.ACK_REPORT).write_bytes(to_json(report))


def _write_chain(file: Path, records: Iterable[evidence.Record]) -> None:
    link, record_lines, link_lines = None, [], []
    for record in records:
        link = evidence.link_after(link, record)
        record_lines.append(evidence.canonical(record.to_wire()))
        link_lines.append(evidence.canonical(link.to_wire()))
    file.write_bytes(b"".join(evidence.write_export(record_lines, link_lines)))


def _add_exports(folder: Path, exports: Sequence[Path]) -> None:
    files = []
    for each in exports:
        found = sorted([*each.rglob("*.json"), *each.rglob("*.jsonl")]) if each.is_dir() else [each]
        if not found and not each.match(history.EXPORTS_FOLDER):
            raise ReefError(f"{each} has no .json or .jsonl file", "Check --export.")
        files += found
    for number, file in enumerate(files, 1):
        if not file.is_file():
            raise ReefError(f"{file} is not a file", "Give what `reef evidence export` printed.")
        contents.check_chain(file, file)
        (folder / contents.EXPORTS).mkdir(exist_ok=True)
        shutil.copyfile(file, folder / contents.EXPORTS / f"{number}-{file.name}")


def _move(folder: Path, out: Path) -> None:
    """An `out` that exists stays: it may be a mount point, or somebody's current folder."""
    if not out.exists():
        folder.rename(out)
        return
    for entry in list(folder.iterdir()):
        shutil.move(entry, out)
