"""Keep what matching has asked of other files, since it asks the same at every keystroke."""

from collections.abc import Collection
from functools import cached_property

from reef_lsp.anchors.document import Document, open_document
from reef_lsp.engine.findings.relocate import Relocator
from reef_lsp.engine.served.required_words import required_words
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import Anchor, Site
from reef_lsp.model.report import Span

_FEW_STATEMENTS = 10  # for more, finding their required words takes longer than it saves


class FileAnswers:
    """About one version of one file. They are small, and its syntax tree is not."""

    def __init__(self, digest: str) -> None:
        self.digest = digest
        self.symbols: dict[tuple[str, str], bool] = {}
        self.look_alikes: dict[str, list[Anchor]] = {}  # by statement


class CachingRelocator(Relocator):
    """`answers` is by path, and outlives it."""

    def __init__(self, state: WorkspaceState, path: str, answers: dict[str, FileAnswers]) -> None:
        super().__init__(state)
        self._path = path
        self._answers = answers
        self._words: dict[str, list[str]] = {}

    def document(self, path: str) -> Document | None:
        if path == self._path or (digest := self.tree.digest(path)) is None:
            return super().document(path)
        if path not in self._answers or self._answers[path].digest != digest:
            self._answers[path] = FileAnswers(digest)
        return _LazyDocument(path, self, self._answers[path])

    def words_of(self, statement: str) -> list[str]:
        """Some that any file with this statement has."""
        if statement not in self._words:
            findings, text = self.findings_in(self._path), self.tree.text(self._path)
            own = next((f for f in findings if f.anchor.statement == statement), None)
            self._words[statement] = required_words(own, text) if own and text else []
        return self._words[statement]


class _LazyDocument:
    """Parsed only for a question that has no answer yet."""

    def __init__(self, path: str, relocator: CachingRelocator, answers: FileAnswers) -> None:
        self._path = path
        self._relocator = relocator
        self._answers = answers

    def has_symbol(self, symbol: str, signature: str = "") -> bool:
        known = self._answers.symbols
        if (symbol, signature) not in known:
            if self._text is None:
                return True
            known[symbol, signature] = self._document.has_symbol(symbol, signature)
        return known[symbol, signature]

    def look_alikes(self, statements: Collection[str]) -> list[Anchor]:
        known = self._answers.look_alikes
        if (new := [each for each in statements if each not in known]) and self._text:
            possible = self._possible(new, self._text) if len(new) <= _FEW_STATEMENTS else new
            found = self._document.look_alikes(set(possible)) if possible else []
            known |= {each: [a for a in found if a.statement == each] for each in new}
        return [anchor for each in statements for anchor in known.get(each, ())]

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

    def _possible(self, statements: list[str], text: Text) -> list[str]:
        content, words_of = text.content.lower(), self._relocator.words_of
        return [each for each in statements if all(word in content for word in words_of(each))]

    @cached_property
    def _text(self) -> Text | None:
        """None if the file has changed since the snapshot was taken."""
        return self._relocator.tree.text(self._path)

    @cached_property
    def _document(self) -> Document:
        return open_document(self._path, self._text or Text(""))
