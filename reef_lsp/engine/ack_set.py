"""The project's acks and baseline, read, verified and held against the policy."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from reef_lsp.acks import baseline, folder, policy, removals, signatures
from reef_lsp.acks.folder import AckEntry
from reef_lsp.acks.match.successors import COMMON, leads_of
from reef_lsp.engine.ack_cache import AckCache
from reef_lsp.files import disk
from reef_lsp.model.ack import Ack, AckKind, InvalidAck
from reef_lsp.model.decoding import decode
from reef_lsp.settings.schema import Settings
from reef_lsp.store.store import Store


class AckSet:
    """`signers` is the text of the allowed-signers file; None reads the project's own."""

    def __init__(self, root: Path, settings: Settings, store: Store, signers: str | None) -> None:
        self._root = root
        self._store = store
        self.signers = _read_signers(root) if signers is None else signers
        self.baseline_files, unread_baseline = read_baseline(root, store.folder)
        self.parsed, unread = store.attached(AckCache).parsed(root, self.baseline_files)
        notes, _ = self._read(
            removals.REMOVALS_FOLDER, removals.ENDING, baseline.MAX_BASELINE_BYTES
        )
        self.invalid = [*unread, *unread_baseline, *self.parsed.invalid]
        self._entries: dict[str, AckEntry] = {}  # of several with one id, only the first counts
        for entry in self.parsed.entries:
            self._entries.setdefault(entry.ack.id, entry)
        spent = removals.spent_copies([e.ack for e in self._entries.values()], notes.values())
        self.spent = [self._entries.pop(id_).ack for id_ in sorted(spent)]
        self.acks: list[Ack] = []  # those that can hold something, baseline entries among them
        for entry in self._entries.values():
            problem = policy.objection(entry.ack, settings)
            if settings.policy.require_signatures and entry.ack.id not in self.signed:
                problem = problem or "the policy requires a signature from an allowed signer"
            if problem:
                self.invalid.append(InvalidAck(entry.file, problem, entry.ack))
            else:
                self.acks.append(entry.ack)

    @cached_property
    def files_of(self) -> Mapping[str, Sequence[str]]:
        """By the ack's id."""
        files = defaultdict(list)
        for entry in self.parsed.entries:
            files[entry.ack.id].append(entry.file)
        return files

    @cached_property
    def algorithms(self) -> list[int]:
        return sorted({ack.algorithm for ack in self.acks})

    @cached_property
    def signed_entries(self) -> set[str]:
        """The ids of the baseline entries that carry anyone's signature, verified or not."""
        digests = {digest for batch in self._baseline_signatures for digest in batch.entries}
        return {id_ for id_, entry in self._entries.items() if entry.signed_text in digests}

    @cached_property
    def signed(self) -> set[str]:
        """The ids of those with a good signature from an allowed signer."""
        if not self.signers.strip():
            return set()
        key = hashlib.sha256(self.signers.encode()).hexdigest()
        known = self._store.cached("signatures", key, dict[str, bool]) or {}
        checked: dict[str, bool] = {}

        def is_good(text: str, signature: str, by: str) -> bool:
            name = hashlib.sha256(f"{text}\0{signature}\0{by}".encode()).hexdigest()
            if name not in known:
                return checked.setdefault(
                    name, signatures.is_signed_by(text, signature, by, self.signers)
                )
            return checked.setdefault(name, known[name])

        batches = (b for b in self._baseline_signatures if is_good(b.text, b.signature, b.by))
        vouched = {digest for batch in batches for digest in batch.entries}
        signed = {
            entry.ack.id
            for entry in self._entries.values()
            if (entry.ack.kind is AckKind.BASELINE and entry.signed_text in vouched)
            or (
                entry.ack.signature
                and is_good(entry.signed_text, entry.ack.signature, entry.ack.by)
            )
        }
        if checked != known:
            self._store.cache("signatures", key, checked)
        return signed

    @cached_property
    def by_path(self) -> Mapping[str, Sequence[Ack]]:
        grouped = defaultdict(list)
        for ack in self.acks:
            grouped[ack.path].append(ack)
        return dict(grouped)

    @cached_property
    def by_code(self) -> Mapping[str, Sequence[Ack]]:
        """By the digest of the reviewed code."""
        grouped = defaultdict(list)
        for ack in self.acks:
            grouped[ack.anchor.code].append(ack)
        return dict(grouped)

    @cached_property
    def reviews_by_lead(self) -> Mapping[str, Sequence[Ack]]:
        grouped = defaultdict(list)
        for ack in self.acks:
            for lead in leads_of(ack.anchor) if ack.kind is AckKind.REVIEW else ():
                grouped[lead].append(ack)
        return {lead: acks for lead, acks in grouped.items() if len(acks) <= COMMON}

    def _read(
        self, name: str, ending: str, limit: int
    ) -> tuple[dict[str, bytes], list[InvalidAck]]:
        return folder.read_both(self._root, self._store.folder, name, ending, limit)

    @cached_property
    def _baseline_signatures(self) -> list[baseline.Signed]:
        limit = baseline.MAX_BASELINE_BYTES
        files, _ = self._read(baseline.SIGNATURES_FOLDER, ".json", limit)
        batches = []
        for file, data in files.items():
            try:
                batches.append(msgspec.json.decode(decode(data), type=baseline.Signed))
            except (msgspec.DecodeError, RecursionError) as error:
                self.invalid.append(InvalidAck(file, str(error)))
        return batches


def read_baseline(root: Path, home: Path) -> tuple[dict[str, bytes], list[InvalidAck]]:
    old, new = (
        folder.read_both(root, home, name, ".jsonl", baseline.MAX_BASELINE_BYTES)
        for name in (baseline.BASELINE_FOLDER, baseline.ENTRIES_FOLDER)
    )
    return old[0] | new[0], old[1] or new[1]


def _read_signers(root: Path) -> str:
    try:
        return decode(disk.read(root / signatures.SIGNERS_FILE)).replace("\r\n", "\n")
    except OSError:
        return ""
