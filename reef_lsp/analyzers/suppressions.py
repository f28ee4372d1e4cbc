"""Which suppression comments a file has. The definitions say what each analyzer's look like."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.analyzers.definition import all_definitions
from reef_lsp.analyzers.inputs import fingerprint
from reef_lsp.analyzers.languages import languages_of
from reef_lsp.analyzers.rule_ids import is_in
from reef_lsp.anchors.document import Document
from reef_lsp.files.text import Text
from reef_lsp.model.report import Span
from reef_lsp.settings.definition import CommentForm, Comments, Words
from reef_lsp.settings.schema import Settings


class Extent(Enum):
    LINE = "line"
    NEXT_LINE = "next-line"
    BESIDE = "beside"  # its own line; the next one if it stands alone
    ONWARDS = "onwards"  # up to a directive that ends it
    END = "end"
    FILE = "file"


_CODE = re.compile(r"[^\s,]+")
SEPARATORS = " \t\n:;,-\u2013\u2014"
# What speaks to another tool, or promises a fix, is nobody's review.
_NO_REASON = re.compile(
    r"(?:pragma|pylint|fmt|isort|yapf|type|mypy|pyright|pytype|ty|pyre\S*|ruff|flake8)\s*[:\[]"
    r"|(?:TODO|FIXME|XXX|NOSONAR|lgtm|codespell|nocover)\b|(?:[A-Za-z]+\d+[\s,]*)+$",
    re.IGNORECASE,
)


class Directive(Struct, frozen=True, eq=False):
    """One tool's instruction in a comment. A comment can hold several."""

    source: str
    syntax: Comments
    form: CommentForm
    comment: Span
    start: int  # in the comment's text
    end: int
    text: str
    codes: tuple[str, ...]  # none: every rule
    reason: str
    reach: Extent  # never BESIDE
    syntaxes: Mapping[str, Comments]  # of every analyzer

    @property
    def line(self) -> int:
        return self.comment.line

    @property
    def target(self) -> int:
        """The line that it is about."""
        return self.comment.end_line + 1 if self.reach is Extent.NEXT_LINE else self.line

    @property
    def readers(self) -> tuple[str, ...]:
        """The analyzers that obey it."""
        return self.source, *self.form.also_read_by

    def names(self, code: str, reader: str | None = None) -> str | None:
        """How it names a reader's rule: "" if it covers all, None if it does not cover this one."""
        if reader and reader not in self.readers:
            return None
        if not self.codes or reader in self.form.blanket_for:
            return ""
        if code in self.codes:
            return code
        syntax = self.syntaxes.get(reader or "", self.syntax)
        for rules, name in syntax.wider.items():
            if name in self.codes and is_in(rules, code):
                return name
        same = (name for name in self.codes if _NAMES[syntax.names](name, code))
        aliases = (name for name in self.codes if is_in(syntax.aliases, name))
        return next(same, None) or next(aliases, None)


def _is_among_numbers(name: str, code: str) -> bool:
    ends, own = re.findall(r"\d{1,9}", name), re.findall(r"\d{1,9}", code)
    return name == "all" or bool(ends and own and int(ends[0]) <= int(own[0]) <= int(ends[-1]))


# Whether a name in a comment means the rule of a report, for each way of naming rules.
_NAMES: Mapping[str, Callable[[str, str], bool]] = {
    "exact": lambda name, code: False,
    # Either may have the path of the rule's file before it.
    "dotted": lambda name, code: f".{code}".endswith(f".{name}") or name.endswith(f".{code}"),
    "words": lambda name, code: "_" in name or name.islower(),
    "groups": lambda name, code: code.startswith((f"{name}/", f"{name}.")),
    "last": lambda name, code: code.endswith(f"({name.rpartition('/')[2]})"),
    "prefixed": lambda name, code: name.partition(":")[2] == code,
    "numbers": _is_among_numbers,
}


class CommentReader:
    """Knows the comments of every analyzer, whether or not the workspace uses it."""

    def __init__(self, settings: Settings) -> None:
        definitions = all_definitions(settings)
        self._syntaxes = known = {name: it.comments for name, it in definitions.items()}
        # A source that is based on another is one more reader of that one's comments.
        bases = {
            name: it.based_on
            for name, it in definitions.items()
            if it.based_on not in ("", name) and it.comments.forms == known[it.based_on].forms
        }
        self._forms = [
            (name, each, _read_by_variants(form, name, bases))
            for name, each in known.items()
            for form in each.forms
            if name not in bases
        ]
        self._hint = re.compile("|".join(f"(?:{c.hint})" for c in known.values() if c.forms))

    @property
    def digest(self) -> str:
        return fingerprint(self._hint.pattern, [(name, form) for name, _, form in self._forms])

    def may_have_any(self, text: Text) -> bool:
        """Far quicker than parsing."""
        return bool(self._hint.search(text.content.lower()))

    def directives_in(self, path: str, document: Document) -> list[Directive]:
        """In source order, with those that end a range."""
        text = document.text
        if not self.may_have_any(text):
            return []
        own = languages_of(path, text.content)
        comments = document.comments()
        found = [d for span in comments for d in self._in_comment(text, span, own)]
        found += self._in_code(text, comments, own)
        return sorted(found, key=lambda directive: directive.comment)

    def _in_code(
        self, text: Text, comments: Sequence[Span], languages: Words
    ) -> Iterator[Directive]:
        """Each stands for a comment of its own, and takes its reason from the one after it."""
        after = {span.line: comment_text(text, span) for span in comments}
        commented = {line for span in comments for line in range(span.line + 1, span.end_line + 1)}
        for source, syntax, form in self._forms:
            is_meant = form.in_code and set(languages) & set(form.languages)
            for number, line in enumerate(text.lines, 1) if is_meant else ():
                match = re.compile(form.pattern).match(line, len(line) - len(line.lstrip()))
                if match and number not in commented:
                    said = match.groupdict()
                    yield Directive(
                        source,
                        syntax,
                        form,
                        Span(number, match.start() + 1, number, match.end() + 1),
                        0,
                        len(match[0]),
                        match[0],
                        tuple(_CODE.findall(said.get("codes") or "")),
                        reason_in(said.get("reason") or after.get(number, "").strip("/*")),
                        Extent(form.reach),
                        self._syntaxes,
                    )

    def _in_comment(self, text: Text, span: Span, languages: Words) -> Iterator[Directive]:
        comment = comment_text(text, span)
        if not self._hint.search(comment.lower()):
            return
        found = sorted(
            (
                (match, source, syntax, form)
                for source, syntax, form in self._forms
                if not form.languages or set(languages) & set(form.languages)
                if not form.in_code
                for match in re.finditer(form.pattern, comment)
            ),
            key=lambda each: each[0].start(),
        )
        matches = [each[0] for each in found]
        last = len(comment.removesuffix("*/").removesuffix("-->"))
        ends = [*(match.start() for match in matches[1:]), last]
        words = [reason_in(comment[m.end() : end]) for m, end in zip(matches, ends, strict=False)]
        for index, (match, source, syntax, form) in enumerate(found):
            yield Directive(
                source,
                syntax,
                form,
                span,
                match.end() - len(match[0].lstrip()),
                match.end(),
                " ".join(match[0].split()),
                tuple(_CODE.findall(match.groupdict().get("codes") or "")),
                # Words after a row of directives speak for all of them.
                words[index] or words[-1],
                _reach(form, text, span),
                self._syntaxes,
            )


def _read_by_variants(form: CommentForm, source: str, bases: Mapping[str, str]) -> CommentForm:
    readers = (name for name, base in bases.items() if base in (source, *form.also_read_by))
    blanket = (name for name, base in bases.items() if base in form.blanket_for)
    return replace(
        form,
        also_read_by=(*form.also_read_by, *readers),
        blanket_for=(*form.blanket_for, *blanket),
    )


def comment_text(text: Text, span: Span) -> str:
    lines = text.lines[span.line - 1 : span.end_line]
    lines[-1] = lines[-1][: span.end_column - 1]
    return "\n".join(lines)[span.column - 1 :]


def _reach(form: CommentForm, text: Text, span: Span) -> Extent:
    reach, is_alone = Extent(form.reach), not text.line(span.line)[: span.column - 1].strip()
    if form.onwards_if_alone and is_alone:
        return Extent.ONWARDS
    above = text.lines[: span.line - 1] if form.file_if_first and is_alone else None
    is_first = above is not None and all(line.lstrip()[:1] in ("", "#") for line in above)
    if reach is Extent.BESIDE:
        reach = Extent.NEXT_LINE if is_alone else Extent.LINE
    return Extent.FILE if is_first else reach


def reason_in(words: str) -> str:
    parts = (part.strip(SEPARATORS) for part in re.split(r"(?:^|\s)#+(?!\d)", words))
    kept = (p for p in parts if any(map(str.isalnum, p)) and not _NO_REASON.match(p))
    return " ".join(" ".join(kept).split())
