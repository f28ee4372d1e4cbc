"""Which files may write to a global of another, as by `b.CMD = x` or `WORDS.append(x)`.

Every file has to be searched, so this reads only their text. What it finds is parsed later.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from weakref import WeakKeyDictionary

from reef_lsp.files.tree import FileTree

Writers = Mapping[str, tuple[str, ...]]  # the paths, by the global's name

DEFAULT = "default"  # what JavaScript imports under any name
CHANGING_METHODS = "add|append|assign|extend|insert|push|set|setdefault|splice|unshift|update"

_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_ENDINGS = (".py", ".pyw", *_JAVASCRIPT)
_MAX_REMEMBERED = 200_000
_WORD = re.compile(r"[\w$]+")
_PYTHON_IMPORT = re.compile(r"import\b[ \t]*+(\([^)]{0,9999}+|(?:\\\n|[^\n;#])*+)")
_JAVASCRIPT_IMPORT = re.compile(
    r"""\bimport\b([^'"();]{0,9999}+)|\b(?:const|let|var)\b([^=;]{0,9999}+)"""
    r"=\s*+(?:await\s++)?(?:require|import)\b"
)
_LINK = r"(?:\s*+[?!]?\.\s*+[\w$]++|\[(?:[^][]|\[[^][]{0,200}+\]){0,200}+\])"
_METHOD = rf"\s*+[?!]?\.\s*+(?:{CHANGING_METHODS})\("
_WRITE = re.compile(
    rf"(?<![\w$.])(?:(?:setattr|Object\.assign)\(\s*+([\w$]++{_LINK}{{0,12}}+(?:,\s*+['\"]\w++)?)"
    rf"|([\w$]++(?:{_LINK}{{1,12}}+\s*+=(?![=>])"
    rf"|{_LINK}{{0,12}}(?:\s*+[-+*/%|&^?]{{1,2}}+=|{_METHOD}))))"
)

remembered: dict[str, tuple[str, ...]] = {}  # the names that a file may write to, by its digest
_trees: WeakKeyDictionary[FileTree, Writers] = WeakKeyDictionary()


def writers_in(tree: FileTree) -> Writers:
    if (known := _trees.get(tree)) is None:
        if len(remembered) > _MAX_REMEMBERED:
            remembered.clear()
        found = defaultdict(list)
        for path in tree.paths:
            for name in _names_in(tree, path) if path.endswith(_ENDINGS) else ():
                found[name].append(path)
        known = _trees[tree] = {name: tuple(paths) for name, paths in found.items()}
    return known


def remembered_of(tree: FileTree) -> dict[str, tuple[str, ...]]:
    """The part that is worth keeping for the next process."""
    keys = (_key(tree, path) for path in tree.paths if path.endswith(_ENDINGS))
    return {key: names for key in keys if (names := remembered.get(key)) is not None}


def _key(tree: FileTree, path: str) -> str:
    return f"{tree.digest(path)}{'j' if path.endswith(_JAVASCRIPT) else 'p'}"


def _names_in(tree: FileTree, path: str) -> tuple[str, ...]:
    names = remembered.get(key := _key(tree, path))
    if names is None and (text := tree.text(path)):
        names = remembered[key] = _written(text.content, is_javascript=path.endswith(_JAVASCRIPT))
    return names or ()


def _written(code: str, *, is_javascript: bool) -> tuple[str, ...]:
    imported: dict[str, set[str]] = defaultdict(set)  # with the names that each may have at home
    has_wildcard = False
    for match in (_JAVASCRIPT_IMPORT if is_javascript else _PYTHON_IMPORT).finditer(code):
        for entry in match[match.lastindex or 0].split(","):
            has_wildcard |= entry.strip() == "*"
            words = _WORD.findall(entry)[-20:]
            for word in words:
                imported[word].update(words)
    found: set[str] = set()
    for match in _WRITE.finditer(code) if imported or has_wildcard else ():
        words = _WORD.findall(match[1] or match[2])
        # Any word may be the first, as a comment that ends in a full stop joins the next line.
        if (roots := [imported[word] for word in words if word in imported]) or has_wildcard:
            found.update(words, *roots, [DEFAULT] if is_javascript else [])
    return tuple(sorted(found))
