"""Anchors on demand. Making them takes a parse, and most findings never need one.

They depend only on a file's text and one source's reports on it. Both are held here, so a finding
can be anchored however long ago its file changed, and whatever has become of the store.
"""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

import msgspec
from msgspec import Struct

from reef_lsp.acks import anchoring
from reef_lsp.anchors.document import open_document
from reef_lsp.files.disk import digest_of
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import ALGORITHM, Anchor
from reef_lsp.model.finding import AnchoredReport, Finding, Fingerprint
from reef_lsp.model.report import Report, Tie
from reef_lsp.model.run import SourceKey
from reef_lsp.store.flagged import FileVersion, FlaggedFiles
from reef_lsp.system.parallel import spread

_decode = msgspec.msgpack.Decoder(list[Anchor]).decode


class FileAnchors:
    """Of one source's reports on one version of a file; or with no text, on what is not a file.

    `text` may be deflated. `made` is from an earlier `version`. New anchors are `kept_in` a store.
    """

    def __init__(
        self,
        source: str,
        reports: Sequence[Report],
        text: Text | bytes | None,
        digest: str,
        *,
        is_type_checker: bool = False,
        being_typed: bool = False,
        made: bytes = b"",
        kept_in: tuple[FlaggedFiles, SourceKey] | None = None,
    ) -> None:
        self.source, self.reports, self.digest = source, reports, digest
        self.is_type_checker = is_type_checker
        self._text, self._being_typed = text, being_typed
        self._made, self._kept_in = made, kept_in
        self._fingerprints: list[Fingerprint] | None = None

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, FileAnchors) and self._key == other._key)

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def has_text(self) -> bool:
        return self._text is not None

    def is_for(self, digest: str | None, is_type_checker: bool) -> bool:
        return self.has_text and (self.digest, self.is_type_checker) == (digest, is_type_checker)

    @property
    def is_made(self) -> bool:
        return self._fingerprints is not None or self._made.startswith(self._key)

    def fingerprints(self) -> list[Fingerprint]:
        if self._fingerprints is None:
            anchors = self._stored()
            if anchors is None:
                self._take(msgspec.msgpack.encode(anchors := self._anchors()))
                _keep([self])
            self._fingerprints = [
                anchoring.fingerprint(self.source, report, anchor)
                for report, anchor in zip(self.reports, anchors, strict=True)
            ]
        return self._fingerprints

    @cached_property
    def codes(self) -> list[str]:
        """Each anchor's digest of its reviewed code. They take a tenth of the anchors' room."""
        anchors = None if self._fingerprints else self._stored()
        return [each.code for each in anchors or (it.anchor for it in self.fingerprints())]

    @cached_property
    def stamps(self) -> list[str]:
        """For each report, a digest of all that its anchor is made from. It takes no parse."""
        if (utf8 := self._utf8()) is None:
            return [""] * len(self.reports)
        by_rule, stamps = defaultdict(list), [""] * len(self.reports)
        for index, report in enumerate(self.reports):
            if report.tie is not Tie.MISPLACED:  # no ack can hold one that is
                by_rule[report.code].append((report.span or (), report.message, index))
        file = self.source, self.reports[0].path, hashlib.sha256(utf8).digest()
        for code, said in by_rule.items():
            said.sort(key=lambda each: (bool(each[0]), each))
            rule = hashlib.sha256(msgspec.msgpack.encode([file, code, [s[:2] for s in said]]))
            for place, (_, _, index) in enumerate(said):
                stamp = hashlib.sha256(b"%b %d" % (rule.digest(), place))
                stamps[index] = stamp.hexdigest()[: anchoring.STAMP_DIGITS]
        return stamps

    def version(self) -> FileVersion:
        """What a store needs, beside the reports."""
        text = self._text
        deflated = zlib.compress(text.utf8, 1) if isinstance(text, Text) else text
        return FileVersion(self.reports[0].path, self.digest, deflated, self._made)

    @cached_property
    def _key(self) -> bytes:
        inputs = ALGORITHM, self.source, self.is_type_checker, self.digest, self.reports
        return digest_of(msgspec.msgpack.encode(inputs)).encode()

    def _utf8(self) -> bytes | None:
        if isinstance(self._text, Text):
            return self._text.utf8
        try:
            return self._text and zlib.decompress(self._text)
        except zlib.error:
            self._text = None  # so that the next run stores it again
            return None

    def _anchors(self) -> list[Anchor]:
        text = self._text
        if isinstance(text, bytes):
            utf8 = self._utf8()
            text = None if utf8 is None else Text(utf8.decode(errors="surrogatepass"))
        path = self.reports[0].path
        document = open_document(path, text, being_typed=self._being_typed) if text else None
        anchors = anchoring.anchors_for(self.source, self.reports, document, self.is_type_checker)
        return anchors if text or not self.digest else list(map(anchoring.adrift, anchors))

    def _take(self, encoded: bytes) -> None:
        if self._text is not None:
            self._made = self._key + zlib.compress(encoded, 1)

    def _stored(self) -> list[Anchor] | None:
        if not (self._made and self._made.startswith(self._key)):
            return None
        try:
            return _decode(zlib.decompress(self._made[len(self._key) :]))
        except (zlib.error, msgspec.DecodeError):
            return None


class LazyFingerprint(Struct, frozen=True, gc=False):
    file: FileAnchors
    index: int
    stored_match_id: str = ""  # from an older Reef. It stands until the next run

    @property
    def anchor(self) -> Anchor:
        return self.file.fingerprints()[self.index].anchor

    @property
    def match_id(self) -> str:
        return self.stored_match_id or self.file.fingerprints()[self.index].match_id

    @property
    def stamp(self) -> str:
        return self.file.stamps[self.index]


def files_of(findings: Iterable[Finding | AnchoredReport]) -> list[FileAnchors]:
    lazy = (f.fingerprint for f in findings if isinstance(f.fingerprint, LazyFingerprint))
    return list({id(each.file): each.file for each in lazy}.values())


def code_of(report: AnchoredReport) -> str:
    it = report.fingerprint
    return it.file.codes[it.index] if isinstance(it, LazyFingerprint) else it.anchor.code


def prepare(findings: Iterable[Finding | AnchoredReport]) -> None:
    """Quicker than anchoring one file after another, where there are many."""
    _make(list(_unmade(findings)))


def prepare_slowly(findings: Iterable[AnchoredReport], should_stop: Callable[[], bool]) -> bool:
    """File by file, for a server with nothing else to do. Returns whether all are made."""
    for file in _unmade(findings):
        if should_stop():
            return False
        _make([file])
    return True


def _unmade(findings: Iterable[Finding | AnchoredReport]) -> Iterator[FileAnchors]:
    return (file for file in files_of(findings) if file.has_text and not file.is_made)


def _make(files: Sequence[FileAnchors]) -> None:
    for file, data in zip(files, spread(_encoded_anchors, files), strict=True):
        file._take(data)
    _keep(files)


def _encoded_anchors(file: FileAnchors) -> bytes:
    return msgspec.msgpack.encode(file._anchors())  # far quicker than a pickle


def _keep(files: Sequence[FileAnchors]) -> None:
    by_store = defaultdict(list)
    for file in files:
        if file._kept_in and file._made:
            by_store[file._kept_in].append(file.version())
    for (flagged, source_key), versions in by_store.items():
        flagged.cache_anchors(source_key, versions)
