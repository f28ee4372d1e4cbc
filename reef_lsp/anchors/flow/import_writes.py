"""Which files may write to a global of another, as by `b.CMD = x` or `WORDS.append(x)`.

Every file has to be searched, so this reads only their text. What it finds is parsed later.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice
from weakref import WeakKeyDictionary

from reef_lsp.files.tree import FileTree

Writers = Mapping[str, tuple[str, ...]]  # the paths, by the global's name

DEFAULT = "default"  # what JavaScript imports under any name
EVERY = "*"  # before a module's name: any of its globals, as by `setattr(module, key, value)`
CHANGING_METHODS = "add|append|assign|extend|insert|push|set|setdefault|splice|unshift|update"

_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_ENDINGS = (".py", ".pyw", *_JAVASCRIPT)
_SPARE = 1000  # versions of files that are remembered besides those of a tree
_INHERITED = 100  # words that a copy takes from another, or a long chain would be quadratic
_WORD = re.compile(r"[\w$]+")
_SUBSCRIPT = re.compile(r"""\[[^]['"`\n]*+\]""")  # with no key in it
_WILDCARD = re.compile(r"\*\s*+(?:,|$)")
_PYTHON_IMPORT = re.compile(r"import\b[ \t]*+(\([^)]{0,9999}+|(?:\\\n|[^\n;#])*+)")
_JAVASCRIPT_IMPORT = re.compile(
    r"""\bimport\b([^'"();]{0,9999}+)|\b(?:const|let|var)\b([^=;]{0,9999}+)"""
    r"=\s*+(?:await\s++)?(?:require|import)\b"
)
_SETTER = re.compile(r"""(?:setattr|vars|Object\.assign)\(\s*+([^,)]{1,400}+)(,\s*+['"]\w++)?""")
_COPIED = re.compile(r"= ?([\w$]++)([\w$.]*+)(?=[ \t]*+(?:[;#\r\n]|//|$))")
# These are matched backwards, from the `=` or the `(`, which is ten times as quick.
_LINK = r"(?:[\w$]++\s*+\.[?!]?\s*+|\](?:[^][]|\][^][]{0,200}+\[){0,200}+\[)"
_CHAIN = rf"{_LINK}{{0,12}}+(?:\)[^()\n]{{1,80}}? sa [\w$.]++|[\w$]*+)"  # also `(a as T).b`
_ASSIGNED = re.compile(rf"=(?<![=>]=)(?:[-+*/%|&^?]{{1,2}}+\s*+|\s*+(?={_LINK}))({_CHAIN})")
_CHANGED = re.compile(rf"\((?:{CHANGING_METHODS[::-1]})\s*+\.[?!]?\s*+({_CHAIN})")
_COPY = re.compile(r" ?([\w$]++)(?!\.)")
_TYPED_COPY = re.compile(r"[^\n=:;]++: ?([\w$]++)(?!\.)")  # as in `a: T = b`
# As in `a.b, c = 1, 2` and `a.b: T = 1`.
_EARLIER = re.compile(r"=(?<![=>]=) [\w.[\]]++ ?[,:]([^\n=(){}:;]{1,200}+)")

remembered: dict[str, tuple[str, ...]] = {}  # the names that a file may write to, by its digest
_trees: WeakKeyDictionary[FileTree, Writers] = WeakKeyDictionary()


def writers_in(tree: FileTree) -> Writers:
    if (known := _trees.get(tree)) is None:
        if len(remembered) > len(tree.paths) * 2 + _SPARE:
            kept = remembered_of(tree)
            remembered.clear()
            remembered.update(kept)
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
    matches = (_JAVASCRIPT_IMPORT if is_javascript else _PYTHON_IMPORT).finditer(code)
    listed = ",".join(match[match.lastindex or 0] for match in matches)
    has_wildcard = bool(_WILDCARD.search(listed))
    imported = set(_WORD.findall(listed))
    if not (imported or has_wildcard):
        return ()
    found, modules, copies = set[str](), set[str](), _copies(code, imported)
    for target in _targets(code):
        words = _WORD.findall(_SUBSCRIPT.sub("", target) if "[" in target else target)
        words[:1] = copies.get(words[0], words[:1]) if words else ()
        # A comment that ends in a full stop joins the next line, so there any may be the first.
        if has_wildcard or not imported.isdisjoint(words if "\n" in target else words[:1]):
            found.update(words, [DEFAULT] if is_javascript else [])
            modules.update(words if "__dict__" in words and not is_javascript else ())
    every = (EVERY + name for name in _with_names_at_home(modules, listed))
    return tuple(sorted(_with_names_at_home(found, listed).union(every)))


def _with_names_at_home(names: set[str], listed: str) -> set[str]:
    entries = (_WORD.findall(entry)[-20:] for entry in listed.split(",")) if names else ()
    return names.union(*(words for words in entries if not names.isdisjoint(words)))


def _copies(code: str, imported: set[str]) -> dict[str, list[str]]:
    """The words that a variable stands for, after `options = b.OPTIONS`, or a copy of that."""
    found = defaultdict[str, dict[str, None]](dict)  # ordered sets
    for match in _COPIED.finditer(code):
        if match[1] in imported or match[1] in found:
            words = [*islice(found.get(match[1], ()), _INHERITED), *_WORD.findall(match[0])]
            before = code[max(match.start() - 80, 0) : match.start()][::-1]
            for copy in filter(None, (_COPY.match(before), _TYPED_COPY.match(before))):
                found[copy[1][::-1]].update(dict.fromkeys(words))
    return {name: [*words, name] for name, words in found.items()}


def _targets(code: str) -> set[str]:
    backwards = code[::-1]
    found = {*_ASSIGNED.findall(backwards), *_CHANGED.findall(backwards)}
    found.update(
        one for some in _EARLIER.findall(backwards) for one in some.split(",") if "." in one
    )
    has_setter = "setattr(" in code or "vars(" in code or "Object.assign(" in code
    setters = _SETTER.findall(code) if has_setter else ()
    return {*(one[::-1] for one in found), *(one + (key or ".__dict__") for one, key in setters)}
