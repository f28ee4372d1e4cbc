"""Keep what matching has asked of other files, since it asks the same at every keystroke."""

from collections.abc import Callable, Collection
from functools import cached_property

from reef_lsp.anchors.document import Document, open_document
from reef_lsp.engine.findings.relocate import Relocator
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import Anchor, Site
from reef_lsp.model.report import Span


class FileAnswers:
    """About one version of one file. They are small, and its syntax tree is not."""

    def __init__(self, digest: str) -> None:
        self.digest = digest
        self.symbols: dict[tuple[str, str], bool] = {}
        self.sought: Collection[str] = frozenset()
        self.look_alikes: list[Anchor] = []


class RememberingRelocator(Relocator):
    """`answers` is by path, and outlives it."""

    def __init__(self, state: WorkspaceState, path: str, answers: dict[str, FileAnswers]) -> None:
        super().__init__(state)
        self._path = path
        self._answers = answers

    def document(self, path: str) -> Document | None:
        if path == self._path or (digest := self.tree.digest(path)) is None:
            return super().document(path)
        if path not in self._answers or self._answers[path].digest != digest:
            self._answers[path] = FileAnswers(digest)
        return _LazyDocument(path, lambda: self.tree.text(path), self._answers[path], self._acked)

    @cached_property
    def _acked(self) -> frozenset[str]:
        return frozenset(ack.anchor.statement for ack in self.state.ack_set.acks)


class _LazyDocument:
    """Parsed only for a question that has no answer yet."""

    def __init__(
        self,
        path: str,
        read: Callable[[], Text | None],
        answers: FileAnswers,
        acked: frozenset[str],
    ) -> None:
        self._path = path
        self._read = read
        self._answers = answers
        self._acked = acked

    def has_symbol(self, symbol: str, signature: str = "") -> bool:
        known = self._answers.symbols
        if (symbol, signature) not in known:
            if self._text is None:
                return True
            known[symbol, signature] = self._document.has_symbol(symbol, signature)
        return known[symbol, signature]

    def look_alikes(self, statements: Collection[str]) -> list[Anchor]:
        answers = self._answers
        if self._text_is_needed(statements) and self._text is not None:
            # For every ack at once, so that the next one to leave home costs no second parse.
            is_acked = self._acked.issuperset(statements)
            answers.sought = self._acked if is_acked else self._acked.union(statements)
            answers.look_alikes = self._document.look_alikes(answers.sought)
        return [anchor for anchor in answers.look_alikes if anchor.statement in statements]

    @property
    def text(self) -> Text:
        return self._document.text

    @property
    def has_errors(self) -> bool:
        return self._document.has_errors

    def site(self, span: Span | None) -> Site:
        return self._document.site(span)

    def relocate(self, earlier: Document, span: Span) -> list[Span]:
        return self._document.relocate(earlier, span)

    def comments(self) -> list[Span]:
        return self._document.comments()

    def _text_is_needed(self, statements: Collection[str]) -> bool:
        return any(statement not in self._answers.sought for statement in statements)

    @cached_property
    def _text(self) -> Text | None:
        """None if the file has changed since the snapshot was taken."""
        return self._read()

    @cached_property
    def _document(self) -> Document:
        return open_document(self._path, self._text or Text(""))
