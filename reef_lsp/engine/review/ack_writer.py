"""Draft acks, and write them: files and chain together, or neither."""

import getpass
import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp import evidence
from reef_lsp.acks import baseline, folder, policy, removals, rules, signatures
from reef_lsp.acks import format as ack_format
from reef_lsp.acks.match import look_alikes
from reef_lsp.acks.match.candidates import Candidate
from reef_lsp.acks.match.causes import reviewed_nothing
from reef_lsp.engine.ack_set import read_baseline
from reef_lsp.engine.findings.matcher import Matcher
from reef_lsp.engine.findings.unseen_flow import flow_is_unseen
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.history.past_acks import Held, held_content
from reef_lsp.engine.review.refusal import changed_since_reported, refusal
from reef_lsp.files import git
from reef_lsp.model import clock
from reef_lsp.model.ack import FLOW_DIGITS, Ack, AckKind, Scope
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding

MAX_REASON = 4000
# Places only explain a lapse, and must not take an ack's file past its limit.
_MAX_WATCHED_BYTES, _MAX_LABEL = 40_000, 100


class Terms(Struct, frozen=True):
    reason: str
    scope: Scope | None = None  # None: the rule's default
    expires: date | None = None


def checked_reason(reason: str) -> str:
    reason = reason.encode(errors="replace").decode().replace("\r\n", "\n").strip()
    if not any(character.isprintable() and not character.isspace() for character in reason):
        raise ReefError("an ack needs a reason", "Say why the finding is acceptable here.")
    if len(reason) > MAX_REASON:
        raise ReefError(f"the reason is longer than {MAX_REASON:,} characters", "Shorten it.")
    return reason


class AckWriter:
    """For acks of `findings`, all of which belong to `view`."""

    def __init__(
        self,
        view: View,
        findings: Collection[Finding] = (),
        sign: bool = False,
        *,
        by_agent: bool = False,
    ) -> None:
        view.prepare_anchors(findings)
        self._state = view.state
        self._masks, self._duplicates = view.masks, view.duplicates
        self._by_agent = by_agent
        self._root = view.state.disk.root
        self._matcher = Matcher(view.relocator, {f.anchor.statement for f in findings})
        self._waiting = defaultdict[tuple[str, str], list[Finding]](list)  # for flows, by rule
        for finding in findings:
            self._waiting[finding.source, finding.report.code].append(finding)
        self._stampable: dict[str, bool] = {}
        self.signs = sign or view.state.settings.policy.require_signatures
        self.now = clock.now()

    @cached_property
    def by(self) -> str:
        """Git's identity. Anyone can set it, so only a signature proves it."""
        name, address = git.identity(self._root)
        if not name:
            try:
                name = getpass.getuser()
            except (OSError, KeyError):
                name = "unknown"
        person = f"{name} <{address}>" if address else name
        return f"an agent, for {person}" if self._by_agent else person

    def candidate_of(self, finding: Finding) -> Candidate:
        if problem := refusal(finding):
            raise problem
        place = self._matcher.of(finding.algorithm).candidates.candidate_of(finding)
        assert place  # only a finding that is refused has none
        return place

    def draft(self, finding: Finding, terms: Terms, kind: AckKind = AckKind.REVIEW) -> Ack:
        place, scope = self.candidate_of(finding), self.scope_of(finding, terms, kind)
        if self.is_unseen(finding, scope):
            raise changed_since_reported(finding, "the surrounding code")
        ack = Ack(
            id="",
            kind=kind,
            source_key=finding.source_key,
            code=place.code,
            path=place.path,
            scope=scope,
            anchor=place.anchor,
            look_alikes=look_alikes.remember(place, self._matcher.of(finding.algorithm).index),
            reason=terms.reason,
            by=self.by,
            at=self.now,
            expires=terms.expires,
            analyzer_version=finding.analyzer_version,
            by_agent=self._by_agent,
            private=self._masks.is_private(finding.report.path),
            algorithm=finding.algorithm,
            line=finding.line if finding.report.span else None,
            stamp=finding.fingerprint.stamp if self._may_stamp(place.path) else "",
        )
        if scope is not Scope.STATEMENT:
            ack = self._with_flow(ack, finding)
        if reviewed_nothing(ack):
            raise ReefError(
                f"that ticket of an older Reef does not say what {place.code} was about",
                "Check again with this Reef, and ack the finding or its new ticket.",
            )
        if self._duplicates.are_only_twins_of(ack) and not ack.look_alikes.twin_blocks:
            return replace(ack, look_alikes=replace(ack.look_alikes, twins=()))
        return ack

    def scope_of(self, finding: Finding, terms: Terms, kind: AckKind = AckKind.REVIEW) -> Scope:
        scope = terms.scope or rules.scope_for(finding, self._state.settings)
        # Nobody reviewed the rest of the function, so it has no bearing on old debt.
        return Scope.FLOW if kind is AckKind.BASELINE and scope is Scope.FUNCTION else scope

    def is_unseen(self, finding: Finding, scope: Scope) -> bool:
        """Has something that this scope adds changed since the finding was reported?"""
        if scope is Scope.FUNCTION and finding.context_changed:
            return True
        return scope is not Scope.STATEMENT and flow_is_unseen(self._matcher.relocator, finding)

    def check_policy(self, drafts: Sequence[Ack]) -> None:
        for draft in drafts:
            if objection := policy.objection(draft, self._state.settings):
                raise ReefError(objection, "The policy is in .reef/config.toml. Nothing was acked.")

    def signature(self, text: str) -> str:
        signature = signatures.sign(text, self._signing_key, self._root)
        if self._state.settings.policy.require_signatures and not self._is_allowed:
            raise ReefError(
                f"{signatures.SIGNERS_FILE} does not list this key for {self.by}",
                "The policy requires an allowed signer, so what you sign would hold nothing.",
            )
        return signature

    def write(
        self,
        drafts: Sequence[Ack],
        revoked: Mapping[str, str] | None = None,
        sign: bool = True,
        held: Sequence[Held] = (),
    ) -> list[Ack]:
        """`revoked` has the ids of acks to remove, each with why."""
        self.check_policy(drafts)
        acks, records, written = [], [], {}
        for draft in drafts:
            ack = replace(draft, private=draft.private or self._masks.is_private(draft.path))
            if sign and self.signs:
                ack = replace(ack, signature=self.signature(ack_format.to_record(ack).id))
            record = ack_format.to_record(ack)
            acks.append(replace(ack, id=ack_format.id_of(record)))
            written[folder.file_of(acks[-1])] = ack_format.to_bytes(record)
            records.append(self._without_digests(ack) if ack.private else record)
        revoked = revoked or {}
        removed = [file for id_ in revoked for file in self._state.ack_set.files_of[id_]]
        held_by = defaultdict(list)
        for each in held:
            held_by[each.cover.id].append(each)
        records += [self._revocation(id_, why, held_by[id_]) for id_, why in revoked.items()]
        self.commit(written, removed, records, self._note_of(revoked, acks))
        return acks

    def commit(
        self,
        written: Mapping[str, bytes],
        removed: Sequence[str],
        records: Sequence[evidence.Record],
        notes: Mapping[str, bytes] | None = None,
    ) -> None:
        store = self._state.store
        changes = folder.FileChanges(self._root, store.folder)
        with store.writing():
            self._require_unchanged(written, removed)
            store.after_rollback(changes.undo)
            store.after_commit(changes.finish)
            store.chain.append(records)
            changes.apply({**written, **(notes or {})}, removed)

    def is_still_there(self, ack: Ack) -> bool:
        """Call inside `Store.writing()`, where no other Reef can change the answer."""
        return all(map(self._exists, self._state.ack_set.files_of[ack.id]))

    def is_shared(self, file: str) -> bool:
        """Does git have it, so that another branch may have it too?"""
        return file in self._staged

    def _may_stamp(self, path: str) -> bool:
        """A stamp is a digest of a whole file, from which one could guess what git lacks of it."""
        tree = self._state.tree
        if path not in self._stampable:
            self._stampable[path] = path in tree and (
                not self._masks.has_secret(path)
                or git.is_blob(tree.data(path) or b"", self._staged.get(path, b""))
            )
        return self._stampable[path]

    def _with_flow(self, ack: Ack, finding: Finding) -> Ack:
        flows, is_review = self._matcher.relocator.flows, ack.kind is AckKind.REVIEW
        # Others of its rule are likely to get this scope too. Together, a file is parsed once.
        flows.prepare(self._waiting.pop((finding.source, finding.report.code), ()), whole=is_review)
        flow = flows.of(finding, whole=is_review)
        places = flow.watched if is_review else ()
        watched = tuple((each.label[:_MAX_LABEL], each.digest) for each in places)
        if sum(len(label.encode()) + len(code) for label, code in watched) > _MAX_WATCHED_BYTES:
            watched = ()
        return replace(ack, flow=flow.digest[:FLOW_DIGITS], watched=watched)

    def _note_of(self, ids: Collection[str], written: Sequence[Ack]) -> dict[str, bytes]:
        """For those of the acks to remove that another branch may have."""
        ack_set = self._state.ack_set
        gone = set(ids) - {ack.replaces for ack in written} - {ack.id for ack in ack_set.spent}
        if not gone:
            return {}
        entries = (e for e in ack_set.parsed.entries if e.ack.id in gone and not e.ack.private)
        shared = [e.ack for e in entries if e.ack.copy_of or self.is_shared(e.file)]
        return removals.note(shared, [*written, *(a for a in ack_set.acks if a.id not in ids)])

    def _exists(self, name: str) -> bool:
        return os.path.lexists(folder.locate(self._root, self._state.store.folder, name)[1])

    def _require_unchanged(self, written: Collection[str], removed: Collection[str]) -> None:
        """What was worked out from an older look must not undo another process's decision."""
        ack_set = self._state.ack_set
        # An ack that is to be taken back may live on under another name. A new review just stands.
        changed = [] if written else [name for name in removed if not self._exists(name)]
        if any(map(baseline.holds, (*written, *removed))):
            now, _ = read_baseline(self._root, self._state.store.folder)
            was = ack_set.baseline_files
            changed += [name for name in sorted({*now, *was}) if now.get(name) != was.get(name)]
        if changed:
            raise ReefError(f"{changed[0]} was changed meanwhile", "Nothing was done. Try again.")

    def _without_digests(self, ack: Ack) -> evidence.Record:
        """A chain is exported, so it only says that a private ack was made."""
        return evidence.create_record(
            "private_ack",
            subject=[evidence.Ref("file", ack.path)],
            actor=ack_format.actor(ack.by, ack.by_agent),
            content={"source": ack.source, "rule": ack.code},
            provenance=evidence.Provenance("reef", ack.at),
        )

    def _revocation(self, ack_id: str, why: str, held: Sequence[Held]) -> evidence.Record:
        return evidence.create_record(
            "revocation",
            subject=[evidence.Ref("ack", ack_id)],
            actor=ack_format.actor(self.by, self._by_agent),
            content={"why": why} | held_content(held),
            provenance=evidence.Provenance("reef", clock.now()),
        )

    @cached_property
    def _staged(self) -> Mapping[str, bytes]:
        return git.staged(self._root, None) or {}

    @cached_property
    def _signing_key(self) -> str:
        return signatures.signing_key(self._root)

    @cached_property
    def _is_allowed(self) -> bool:
        trial = signatures.sign("trial", self._signing_key, self._root)
        return signatures.is_signed_by("trial", trial, self.by, self._state.ack_set.signers)
