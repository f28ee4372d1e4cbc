"""A team's decisions since a commit, as evidence records: acks, revocations, baseline, policy."""

import hashlib
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from reef_lsp import evidence
from reef_lsp.acks import baseline, folder, signatures
from reef_lsp.agents.audit.commits import Revision, revisions_since
from reef_lsp.engine.json import Json, ack_json
from reef_lsp.model import clock
from reef_lsp.model.ack import InvalidAck
from reef_lsp.model.decoding import decode
from reef_lsp.settings.reading import SETTINGS_FILE

EXPORTS_FOLDER = ".reef/evidence"


def history_since(root: Path, ref: str) -> Iterator[evidence.Record]:
    for revision in revisions_since(root, ref):
        commit = revision.commit
        origin = {
            "commit": commit and commit.id,
            "message": commit and commit.subject,
            "before": _digest(revision.before),
            "after": _digest(revision.after),
        }
        for kind, content in _meanings(revision):
            yield evidence.create_record(
                kind,
                subject=[evidence.Ref("file", revision.path)],
                actor=evidence.Ref("person", commit.author) if commit else None,
                content=msgspec.to_builtins(origin | content),
                provenance=evidence.Provenance(
                    "git" if commit else "working tree", commit.at if commit else clock.now()
                ),
            )


def _meanings(revision: Revision) -> Iterator[tuple[str, Json]]:
    path = revision.path
    if path.startswith(f"{folder.ACKS_FOLDER}/"):
        before, after = _ack(path, revision.before), _ack(path, revision.after)
        if before != after and before:
            yield "revocation", before
        if before != after and after:
            yield "ack", after
    elif path.startswith(f"{baseline.BASELINE_FOLDER}/"):
        if path.endswith(".jsonl") and path != baseline.VERSION_FILE:
            yield "baseline", _baseline_change(revision)
    elif path == SETTINGS_FILE:
        yield "policy", _settings_change(revision)
    elif path == signatures.SIGNERS_FILE:
        old, new = _lines(revision.before), _lines(revision.after)
        yield "policy", {"added": sorted(new - old), "removed": sorted(old - new)}
    elif not path.startswith(f"{EXPORTS_FOLDER}/"):
        yield "policy", {}  # such as a rule pack; the digests say that it changed


def _ack(path: str, data: bytes | None) -> Json | None:
    if data is None or not path.endswith(".json"):
        return None
    entry = folder.parse_ack(path, data)
    if isinstance(entry, InvalidAck):
        return {"ackId": entry.id, "invalid": entry.problem}
    ack = entry.ack
    place = {"sourceTool": ack.source, "code": ack.code, "path": ack.path}
    return ack_json(ack) | place | {"replaces": ack.replaces}


def _baseline_change(revision: Revision) -> Json:
    def read(data: bytes | None) -> Counter[tuple[str, str, str]]:
        return Counter(
            (revision.path, "(invalid)", "")
            if isinstance(each, InvalidAck)
            else (each.ack.path, each.ack.code, each.signed_text)
            for each in baseline.parse(revision.path, data or b"")
        )

    def summary(entries: Counter[tuple[str, str, str]]) -> list[Json]:
        counts = Counter(entry[:2] for entry in entries.elements())
        return [{"path": p, "code": c, "entries": n} for (p, c), n in sorted(counts.items())]

    old, new = read(revision.before), read(revision.after)
    return {"added": summary(new - old), "removed": summary(old - new)}


def _settings_change(revision: Revision) -> Json:
    try:
        old, new = (
            dict(_flat(tomllib.loads(decode(data or b"").replace("\r\n", "\n"))))
            for data in (revision.before, revision.after)
        )
    except (ValueError, RecursionError) as error:
        return {"invalid": f"one version is not valid TOML: {error}"}
    keys = [key for key in sorted({*old, *new}) if old.get(key) != new.get(key)]
    # A worker's command or address may hold a credential, and a pack leaves the team.
    return {
        "changes": [
            {"key": key}
            if key.startswith("workers.")
            else {"key": key, "from": old.get(key), "to": new.get(key)}
            for key in keys
        ]
    }


def _flat(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Values as JSON text, since TOML has some that a record cannot hold."""
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", msgspec.json.encode(value).decode()


def _lines(data: bytes | None) -> set[str]:
    return {line.strip() for line in decode(data or b"").split("\n")} - {""}


def _digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()
