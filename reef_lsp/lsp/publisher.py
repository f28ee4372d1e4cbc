"""What one workspace has published, so that only changes are sent."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types

from reef_lsp.engine import View
from reef_lsp.files.paths import to_os
from reef_lsp.files.text import Unit
from reef_lsp.lsp import diagnostics
from reef_lsp.lsp.client import Client, Options
from reef_lsp.lsp.common.claims import Claims, is_claimed
from reef_lsp.lsp.common.notebooks import Cell
from reef_lsp.lsp.documents import OpenDocument, RangeConverter
from reef_lsp.model.ack import InvalidAck
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Span, SubjectKind

ROOT = "."  # findings with no file here are published on the workspace's folder


@dataclass(frozen=True)
class Page:
    """All that is shown for one file."""

    key: int  # equal keys give equal diagnostics
    diagnostics: Sequence[tuple[Cell | None, types.Diagnostic]] | None  # None: as published


BLANK = Page(0, ())


def by_file(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    files = defaultdict(list)
    for finding in diagnostics.distinct(findings):
        is_here = finding.report.subject_kind is SubjectKind.FILE
        files[finding.report.path if is_here else ROOT].append(finding)
    return dict(files)


@dataclass(frozen=True)
class Layout:
    """Lays a view out in pages. It is a value, so that a worker thread can do that."""

    base: Path  # the workspace's root, as the client spells it
    unit: Unit
    options: Options
    published: Mapping[str, int]
    claims: Claims

    def pages(
        self, view: View, files: Mapping[str, Sequence[Finding]]
    ) -> Iterator[tuple[str, Page]]:
        """Lazily, since all diagnostics of a large project would take much memory."""
        invalid = defaultdict(list)
        for each in view.invalid:
            invalid[each.file].append(each)
        for path in dict.fromkeys([*files, *invalid]):
            yield path, self.page(view, path, files.get(path, ()), invalid[path])

    def page(
        self,
        view: View,
        path: str,
        findings: Sequence[Finding],
        invalid: Sequence[InvalidAck],
        document: OpenDocument | None = None,
    ) -> Page:
        claimed = self.claimed(view, path, [f for f in findings if f.is_unresolved])
        shown = [
            f for f in findings if diagnostics.is_shown(f, self.options) and f.id not in claimed
        ]
        if not shown and not invalid and document is None:
            return BLANK
        content = [(f.id, f.report, f.status, f.freshness, f.ack, f.lapse) for f in shown]
        key = hash((document or (path != ROOT and view.tree.digest(path)), *content, *invalid))
        if self.published.get(path) == key:
            return Page(key, None)
        ruler = self.ruler(view, path, document)

        def locate(other: str, span: Span | None) -> types.Location:
            there = ruler if other == path else self.ruler(view, other)
            uri = cell.uri if (cell := there.cell(span)) else (self.base / to_os(other)).as_uri()
            return types.Location(uri, there.range(span))

        found = [
            (ruler.cell(f.report.span), diagnostics.for_finding(f, ruler, locate)) for f in shown
        ]
        return Page(
            key, [*found, *((None, diagnostics.for_invalid_ack(i, ruler)) for i in invalid)]
        )

    def claimed(self, view: View, path: str, findings: Sequence[Finding]) -> set[str]:
        """The ids of those that a wrapped server in this editor has, too."""
        if claims := self.claims.get(path):
            return {f.id for f in findings if is_claimed(f, view.text(path), claims)}
        return set()

    def ruler(self, view: View, path: str, document: OpenDocument | None = None) -> RangeConverter:
        if document:
            return document.ruler(self.unit)
        return RangeConverter(None if path == ROOT else view.text(path), self.unit)


class Publisher:
    def __init__(self, client: Client, base: Path) -> None:
        self._client = client
        self._base = base
        self._keys: dict[str, int] = {}
        self._uris: dict[str, Collection[str]] = {}  # by path: its own, or those of its cells
        self._spellings: dict[str, str] = {}
        self.claims: Claims = {}

    @property
    def paths(self) -> list[str]:
        return list(self._keys)

    def layout(self, paths: Iterable[str] | None = None) -> Layout:
        keys = {path: self._keys[path] for path in paths or self._keys if path in self._keys}
        return Layout(self._base, self._client.unit, self._client.options, keys, self.claims)

    def uri(self, path: str) -> str:
        return self._spellings.get(path) or (self._base / to_os(path)).as_uri()

    def spell(self, path: str, uri: str) -> None:
        """From now on, name a file as the client does."""
        if uri != self.uri(path):
            self.clear(path)
            self._spellings[path] = uri

    def publish(self, path: str, page: Page, document: OpenDocument | None = None) -> None:
        if page is BLANK:
            self.clear(path)
        elif page.diagnostics is not None:
            own, versions = self.uri(path), dict[str, int | None]()
            if document and document.notebook:
                versions |= {cell.uri: cell.version for cell in document.notebook.cells}
            else:
                versions[own] = document.version if document else None
            by_uri = defaultdict(list)
            for cell, diagnostic in page.diagnostics:
                by_uri[cell.uri if cell else own].append(diagnostic)
            self._clear_all_but(path, versions)
            self._keys[path], self._uris[path] = page.key, versions
            for uri, version in versions.items():
                self._send(uri, by_uri[uri], version)

    def clear(self, path: str) -> None:
        self._keys.pop(path, None)
        self._clear_all_but(path, ())

    def _clear_all_but(self, path: str, kept: Collection[str]) -> None:
        for uri in self._uris.pop(path, ()):
            if uri not in kept:
                self._send(uri, [], None)

    def _send(self, uri: str, found: list[types.Diagnostic], version: int | None) -> None:
        params = types.PublishDiagnosticsParams(uri, found, version)
        self._client.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)
