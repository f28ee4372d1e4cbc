"""HTML, Vue and Svelte. An element is known by its tag and by the attribute that says most."""

import re

from reef_lsp.anchors.structured.entry import Entry, EntryTree, Format, Token, Unreadable
from reef_lsp.anchors.structured.identity import hashed, label_of
from reef_lsp.anchors.structured.readers import css
from reef_lsp.anchors.structured.readers.expressions import closing_brace, code_token, normal_code
from reef_lsp.anchors.structured.readers.tags import Dialect, TagAttribute, read_attributes

_MARKUP = r"(?P<comment><!--)|<(?P<start>[A-Za-z][^\s<>/]*+)|</(?P<end>[^\s<>]++)\s*+>"
_NEXT = {
    Dialect.HTML: re.compile(_MARKUP),
    Dialect.VUE: re.compile(_MARKUP + r"|(?P<mustache>\{\{)"),
    Dialect.SVELTE: re.compile(_MARKUP + r"|(?P<brace>\{)"),
}
_SVELTE_TAG = re.compile(r"\{\s*+(?:([#:/@])(else\s+if|\w+))?")
_VOID = re.compile("area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr")
_RAW = ("script", "style", "textarea", "title")
# An element whose end tag is optional: the start tags that end it.
_ENDED_BY = {
    "li": "li",
    "dt": "dt|dd",
    "dd": "dt|dd",
    "td": "td|th|tr|tbody|tfoot",
    "th": "td|th|tr|tbody|tfoot",
    "tr": "tr|tbody|tfoot",
    "thead": "tbody|tfoot",
    "option": "option|optgroup",
    "head": "body",
    "p": "p|div|[oud]l|li|h[1-6r]|table|form|pre|section|article|nav|header|footer|blockquote",
}
_NAMING = ("id", "name")
_TELLING = (*_NAMING, "href", "src", "action", "class")
_JAVASCRIPT = re.compile(r"|module|(?:text|application)/(?:(?:java|ecma|type)script|babel|jsx)")
_LANGUAGES = {"ts": "typescript", "typescript": "typescript", "tsx": "tsx"}


class _MarkupReader:
    def __init__(self, tree: EntryTree, dialect: Dialect) -> None:
        self._tree, self._source, self._dialect = tree, tree.source, dialect
        self._around = tree.root  # the `shape` of an open entry is its tag

    def read(self) -> None:
        position = 0
        while match := _NEXT[self._dialect].search(self._source, position):
            self._text(self._around, position, match.start())
            position = self._take(match)
        self._text(self._around, position, len(self._source))
        while self._around.parent:
            self._close(None)

    def _take(self, match: re.Match[str]) -> int:
        """Returns where to read on."""
        start = match.start()
        if match.lastgroup == "start":
            return self._element(match)
        if match.lastgroup == "end":
            self._close_up_to(self._tag(match["end"]), match.end())
            return match.end()
        if match.lastgroup == "brace":
            return self._svelte_tag(start)
        closer = "-->" if match.lastgroup == "comment" else "}}"
        if (end := self._source.find(closer, start + 2)) < 0:
            raise Unreadable(start)
        if match.lastgroup == "comment":
            self._tree.comments.append((start, end + 3))
        else:
            self._child(start, end + 2, "{").tokens = [code_token(self._source, start + 2, end)]
        return end + len(closer)

    def _element(self, match: re.Match[str]) -> int:
        tag = self._tag(match["start"])
        attributes, end = read_attributes(self._source, match.end(), self._dialect)
        while re.fullmatch(_ENDED_BY.get(self._around.shape, ""), tag):
            self._close(None)
        values = {one.name: " ".join(t.text for t in one.value).lstrip('"') for one in attributes}
        element = self._open(match, tag, values, attributes)
        element.end = end
        if _VOID.fullmatch(tag) or self._source.endswith("/>", 0, end):
            self._close(end)
        elif tag in _RAW:
            closer = re.compile(rf"</{tag}\s*+>", re.IGNORECASE).search(self._source, end)
            if closer is None:
                raise Unreadable(match.start())
            self._raw_text(element, values, end, closer.start())
            self._close(end := closer.end())
        return end

    def _open(
        self, match: re.Match[str], tag: str, values: dict[str, str], attributes: list[TagAttribute]
    ) -> Entry:
        telling = next((name for name in _TELLING if values.get(name)), "")
        # Utility classes come and go, and the first is most often the one that names the thing.
        value = values[telling].partition(" ")[0] if telling == "class" else values.get(telling, "")
        element = self._around = self._child(
            match.start(), match.end(), f"<{tag} {telling} {value}"
        )
        element.shape, element.is_record = tag, True
        if telling in _NAMING:
            element.label = f"{label_of(tag)}[{hashed(value)}]"
        elif element.depth == 1:
            element.label = label_of(tag)
        for attribute in attributes:
            entry = self._tree.add(element, attribute.start, attribute.name_end, attribute.name)
            entry.tokens, entry.end = attribute.value, attribute.end
        return element

    def _raw_text(self, element: Entry, values: dict[str, str], start: int, end: int) -> None:
        language, code = values.get("lang", ""), self._source[start:end]
        if element.shape == "style" and language in ("", "css", "postcss", "scss", "less"):
            css.read_rules(self._tree, element, start, end, is_scss=language not in ("", "css"))
        elif element.shape != "script":
            self._text(element, start, end)
        elif code.strip():
            self._child(start, end, "script").tokens = [Token('"' + normal_code(code), start, end)]
            is_known = language in ("", "js", "jsx", "javascript", *_LANGUAGES)
            if is_known and _JAVASCRIPT.fullmatch(values.get("type", "").lower()):
                script = self._tree.script
                script.language = _LANGUAGES.get(language) or script.language or "javascript"
                script.add(code, start, end)
                script.separate("\n;\n")

    def _svelte_tag(self, start: int) -> int:
        """A block such as `{#if}` is a parent, and each of its branches is one under it."""
        end = closing_brace(self._source, start) + 1
        match = _SVELTE_TAG.match(self._source, start)
        assert match
        sign, word = match[1], " ".join((match[2] or "").split())
        if sign == "/":
            self._close_up_to(f"#{word}", end)
            return end
        if sign == ":" and self._around.shape.startswith(":"):
            self._close(None)
        code = code_token(self._source, match.end(), end - 1)
        is_block = sign in ("#", ":")
        entry = self._child(start, end, f"{{{sign or ''}{word}{code.text if is_block else ''}")
        entry.tokens, entry.is_record = [code], True
        if is_block:
            self._around, entry.shape = entry, sign + word
        return end

    def _text(self, parent: Entry, start: int, end: int) -> None:
        text = self._source[start:end]
        if words := text.split():
            first, last = end - len(text.lstrip()), start + len(text.rstrip())
            is_verbatim = parent.shape in ("pre", "textarea")
            normal = text.removeprefix("\n") if is_verbatim else " ".join(words)
            normal = normal.lower() if normal[:9].lower() == "<!doctype" else normal
            self._child(first, last, "text").tokens = [Token('"' + normal, first, last)]

    def _child(self, start: int, end: int, key: str) -> Entry:
        entry = self._tree.add(self._around, start, end, key)
        entry.is_ordered = True
        entry.key_end = end if key.startswith("<") else start
        return entry

    def _close_up_to(self, tag: str, end: int) -> None:
        """An end tag that closes nothing is ignored, as in a browser."""
        if any(entry.shape == tag for entry in self._around.outward()):
            while self._around.shape != tag:
                self._close(None)
            self._close(end)

    def _close(self, end: int | None) -> None:
        entry = self._around
        entry.end = end or max(entry.end, entry.children[-1].end if entry.children else 0)
        self._around = entry.parent or entry

    def _tag(self, name: str) -> str:
        """In a component, `<Link>` is not `<link>`."""
        return name.lower() if self._dialect is Dialect.HTML else name


def _format(dialect: Dialect) -> Format:
    return Format(
        lambda tree: _MarkupReader(tree, dialect).read(),
        max_size=2_000_000,
        guards=frozenset(
            {"v-if", "v-else-if", "v-else", "v-for", "v-slot", "v-slot:default", "slot-scope"}
        ),
    )


HTML, VUE, SVELTE = map(_format, Dialect)
