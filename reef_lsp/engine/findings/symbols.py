"""Which files define a qualified name. Only a parse can say, so few files get as far as that."""

import re
from collections import defaultdict
from collections.abc import Iterable

from reef_lsp.anchors.document import has_grammar
from reef_lsp.engine.findings.relocate import Relocator
from reef_lsp.files.tree import FileTree
from reef_lsp.store.store import Store

_WORD = re.compile(r"\w+")
_UNREAD = ""
_SCANS = 4  # of the files of one base name, before an index of their words pays


class _Answers:
    """By path and algorithm, with the digest that they are for. They outlive a snapshot."""

    def __init__(self, store: Store) -> None:
        self.files: dict[tuple[str, int], tuple[str | None, dict[tuple[str, str], bool]]] = {}


class Symbols:
    def __init__(self) -> None:
        self._scans: dict[str, int] = defaultdict(int)
        self._words: dict[str, dict[str, set[str]]] = {}  # by base name and word: the paths

    def is_in(self, relocator: Relocator, path: str, symbol: str, signature: str) -> bool:
        """Also of a file that cannot be read, as nothing says that the symbol has gone."""
        files, key = relocator.state.store.attached(_Answers).files, (path, relocator.algorithm)
        digest, answers = files.get(key, (None, {}))
        if digest != relocator.tree.digest(path):
            answers = {}
        if (symbol, signature) not in answers:
            if (text := relocator.tree.text(path)) is None:
                return True
            name = symbol.rpartition(".")[2]  # its tokens are joined, as in `operatorbool`
            is_named = not name.isidentifier() or name in "".join(text.content.split())
            document = relocator.document(path) if is_named else None
            answers[symbol, signature] = bool(document and document.has_symbol(symbol, signature))
            files[key] = relocator.tree.digest(path), answers
        return answers[symbol, signature]

    def likely(self, relocator: Relocator, path: str, symbol: str) -> Iterable[str]:
        """Of the files with the base name of `path`, all that may have its symbol too."""
        name = path.rpartition("/")[2]
        paths = relocator.tree.listing.by_name.get(name, ())
        self._scans[name] += 1
        if self._scans[name] <= _SCANS:
            return paths
        if name not in self._words:
            self._words[name] = _index(relocator.tree, paths)
        index = self._words[name]
        # Some parts of a name are made up, so only those count that its own file spells out.
        words = symbol.split(".")[0 if has_grammar(path) else -1 :]
        having = [index[word] for word in words if path in index.get(word, ())]
        return sorted(set.intersection(*having) | index[_UNREAD]) if having else paths


def _index(tree: FileTree, paths: Iterable[str]) -> dict[str, set[str]]:
    index = defaultdict[str, set[str]](set)
    for path in paths:
        text = tree.text(path)
        for word in set(_WORD.findall(text.content)) if text else [_UNREAD]:
            index[word].add(path)
    return index
