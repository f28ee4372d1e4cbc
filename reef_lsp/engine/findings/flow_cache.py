"""Flows that have been worked out, kept while the files that they rest on stay the same."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from reef_lsp.acks.anchoring import reviewed_span
from reef_lsp.anchors.flow import Flows, import_writes
from reef_lsp.files.tree import FileTree
from reef_lsp.model.anchor import ALGORITHM
from reef_lsp.model.finding import Finding
from reef_lsp.model.flow import Flow
from reef_lsp.model.report import Span, SubjectKind
from reef_lsp.store.store import Store
from reef_lsp.system.parallel import spread

_NO_CODE = Flow(hashlib.sha256(b"no flow").hexdigest(), ())  # of a finding that has no file

_Spans = Sequence[Span | None]


class _FileFlows(Struct, array_like=True):
    """Those of the findings in one file, so that an edit costs only the files that lead to it."""

    consulted: dict[str, tuple[bool, str | None]]  # whether each is listed, and its digest
    listing: str  # digest of all paths, if an import was sought among them
    sought: dict[str, tuple[str, ...]]  # the files that may write to each global that is read
    flows: dict[str, Flow]  # by span. Most have only their digest, which is all that a check needs

    def without_places(self) -> "_FileFlows":
        digests = {span: Flow(flow.digest, ()) for span, flow in self.flows.items()}
        return _FileFlows(self.consulted, self.listing, self.sought, digests)

    def holds_in(self, tree: FileTree) -> bool:
        if self.listing and self.listing != _listing(tree):
            return False
        writers = import_writes.writers_in(tree) if self.sought else {}
        if any(writers.get(name, ()) != paths for name, paths in self.sought.items()):
            return False
        return all(_state(tree, path) == was for path, was in self.consulted.items())


class FlowCache:
    """One for each store: get it with `store.attached(FlowCache)`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._files = store.cached("flows", str(ALGORITHM), dict[str, _FileFlows]) or {}
        written = store.cached("import writes", str(ALGORITHM), dict[str, tuple[str, ...]])
        import_writes.remembered.update(written or {})
        self._dropped = 0
        self._unsaved = len(self._files)  # so that the first change is always saved

    def generation(self, tree: FileTree) -> int:
        """Differs from an earlier answer if a flow that was given since may differ in `tree`."""
        for path in list(self._files):
            self._known(tree, path)
        return self._dropped

    def flows(
        self, tree: FileTree, wanted: Mapping[str, _Spans], *, whole: bool
    ) -> dict[str, _FileFlows]:
        """By path. Unless they are to be `whole`, they may have only their digests."""
        known = {path: self._known(tree, path) for path in wanted}
        lacking = {
            path: [span for span in spans if not _has(known[path], span, whole)]
            for path, spans in wanted.items()
        }
        paths = sorted(path for path, spans in lacking.items() if spans)
        if len(paths) > 1:
            import_writes.writers_in(tree)  # once, and not in each process
        found = spread(lambda path: _work_out(tree, path, lacking[path], whole), paths)
        for path, new in zip(paths, found, strict=True):
            old = known[path]
            known[path] = both = _FileFlows(
                old.consulted | new.consulted,
                old.listing or new.listing,
                old.sought | new.sought,
                old.flows | new.flows,
            )
            self._keep(path, both if _is_settled(tree, new) else None)
        if paths and not tree.buffers:
            self._save(tree, len(paths))
        return known

    def _save(self, tree: FileTree, changed: int) -> None:
        """All is written at once, so a caller that goes file by file must not pay for each."""
        with self._lock:
            self._unsaved += changed
            if self._unsaved * 8 < len(self._files):
                return
            self._unsaved, files = 0, dict(self._files)
        kept = {path: file.without_places() for path, file in files.items() if tree.exists(path)}
        self._store.cache("flows", str(ALGORITHM), kept)
        if any(file.sought for file in kept.values()):
            self._store.cache("import writes", str(ALGORITHM), import_writes.remembered_of(tree))

    def _known(self, tree: FileTree, path: str) -> _FileFlows:
        if file := self._files.get(path):
            if file.holds_in(tree):
                return file
            self._keep(path, None)
        return _FileFlows({}, "", {}, {})

    def _keep(self, path: str, file: _FileFlows | None) -> None:
        with self._lock:
            old = self._files.pop(path, None)
            if file:
                self._files[path] = file
            if not file or (old and not old.consulted.items() <= file.consulted.items()):
                self._dropped += 1


class FindingFlows:
    """The flows of findings in one tree."""

    def __init__(self, tree: FileTree, store: Store) -> None:
        self._tree = tree
        self._store = store
        self._known: dict[str, Mapping[str, Flow]] = {}
        self.consulted: set[str] = set()  # the files that some answer rests on

    def prepare(self, findings: Iterable[Finding], *, whole: bool = False) -> None:
        """Far quicker than asking for one after another, as each file is parsed only once."""
        wanted = defaultdict(list)
        for finding in findings:
            if finding.report.subject_kind is SubjectKind.FILE:
                wanted[finding.report.path].append(_span_of(finding))
        if wanted:
            cache = self._store.attached(FlowCache)
            for path, file in cache.flows(self._tree, wanted, whole=whole).items():
                self._known[path] = file.flows
                self.consulted.update(file.consulted)

    def knows(self, finding: Finding) -> bool:
        return str(_span_of(finding)) in self._known.get(finding.report.path, ())

    def of(self, finding: Finding, *, whole: bool = True) -> Flow:
        if finding.report.subject_kind is not SubjectKind.FILE:
            return _NO_CODE
        path, key = finding.report.path, str(_span_of(finding))
        flow = self._known.get(path, {}).get(key)
        if flow is None or (whole and not flow.watched):
            self.prepare([finding], whole=whole)
        return self._known[path][key]


def _span_of(finding: Finding) -> Span | None:
    return reviewed_span(finding.report.span, finding.anchor)


def _has(file: _FileFlows, span: Span | None, whole: bool) -> bool:
    flow = file.flows.get(str(span))
    return flow is not None and bool(flow.watched or not whole)


def _work_out(tree: FileTree, path: str, spans: _Spans, whole: bool) -> _FileFlows:
    analysis = Flows(tree)
    flows = {str(span): analysis.of(path, span) for span in spans}
    file = _FileFlows(
        {each: _state(tree, each) for each in {path, *analysis.consulted}},
        _listing(tree) if analysis.consulted_listing else "",
        analysis.sought,
        flows,
    )
    return file if whole else file.without_places()


def _is_settled(tree: FileTree, file: _FileFlows) -> bool:
    """A file that changed while it was read had no text, and that is not what its digest means."""
    return all(tree.is_unchanged(path) for path, (_, digest) in file.consulted.items() if digest)


def _state(tree: FileTree, path: str) -> tuple[bool, str | None]:
    return path in tree, tree.digest(path)


def _listing(tree: FileTree) -> str:
    return hashlib.sha256("\0".join(tree.paths).encode(errors="replace")).hexdigest()
