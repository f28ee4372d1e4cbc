"""Suppression comments: what each tool's look like, and which ones a file has."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from msgspec import Struct

from reef_lsp.anchors.document import Document
from reef_lsp.files.text import Text
from reef_lsp.model.report import Span
from reef_lsp.syntax.languages import language_name


class Extent(Enum):
    LINE = auto()
    NEXT_LINE = auto()
    BESIDE = auto()  # its own line; the next one if it stands alone
    ONWARDS = auto()  # up to a directive that ends it
    END = auto()
    FILE = auto()


class Kind(Struct, frozen=True):
    source: str
    pattern: str  # matches the directive, with its rules in the group `codes`
    reach: Extent
    languages: tuple[str, ...] | None = None
    others: tuple[str, ...] = ()  # further tools that obey it


def _listed(code: str, between: str = r"\s*,\s*") -> str:
    return rf"(?P<codes>{code}(?:{between}{code})*)"


_PYTHON, _SCRIPTS = ("python",), ("javascript", "typescript", "tsx")
_HASH, _SLASHES = r"(?<=#)[ \t]*", r"(?:(?<=^//)|(?<=^/\*))\s*"
_END = r"(?![\w-])"
_RULES = _listed(r"[A-Z]+[0-9]+\b", r"[\s,]+")
# Without the colon, rules after it are only decoration.
_NOQA = rf"(?i:noqa){_END}(?:\s*:\s*{_RULES}|(?:[\s,]+[A-Z]+[0-9]+\b)*)"
_BRACKETS = r"\s*\[\s*" + _listed(r"[\w-]+") + r"[\s,]*\]"
_TESTS = _listed(r"(?:[BG]\d{3}|[a-z]+(?:_[a-z0-9]+)+)\b", r"[\s,]+")
_NAMES = r"(?:\s+" + _listed(r"[\w@][\w@/.-]*") + ")?"
_IDS = r"(?:\s*[:=]\s*" + _listed(r"\w[\w./-]*") + ")?"
_FLAKE8, _OXLINT = ("flake8",), ("oxlint",)
_CHECKERS = ("pyright", "basedpyright", "ty", "pyrefly")
_LINT_REACH = {
    "disable-line": Extent.LINE,
    "disable-next-line": Extent.NEXT_LINE,
    "disable": Extent.ONWARDS,
    "enable": Extent.END,
}
_KINDS = [
    Kind("ruff", _HASH + _NOQA, Extent.LINE, _PYTHON, _FLAKE8),
    Kind("ruff", rf"{_HASH}flake8\s*:\s*{_NOQA}", Extent.FILE, _PYTHON, _FLAKE8),
    Kind("ruff", rf"{_HASH}ruff\s*:\s*{_NOQA}", Extent.FILE, _PYTHON),
    Kind("ruff", rf"{_HASH}ruff\s*:\s*ignore{_BRACKETS}", Extent.BESIDE, _PYTHON),
    Kind("ruff", rf"{_HASH}ruff\s*:\s*file-ignore{_BRACKETS}", Extent.FILE, _PYTHON),
    Kind("ruff", rf"{_HASH}ruff\s*:\s*disable{_BRACKETS}", Extent.ONWARDS, _PYTHON),
    Kind("ruff", rf"{_HASH}ruff\s*:\s*enable{_BRACKETS}", Extent.END, _PYTHON),
    Kind("mypy", rf"{_HASH}type:\s*ignore{_END}(?:{_BRACKETS})?", Extent.LINE, _PYTHON, _CHECKERS),
    Kind("bandit", rf"{_HASH}nosec{_END}(?:[:\s]\s*{_TESTS})?", Extent.LINE, _PYTHON),
    Kind("semgrep", rf"(?<=[\s#/*])(?i:nosem(?:grep)?){_END}{_IDS}", Extent.BESIDE),
    *(
        Kind(source, rf"{_SLASHES}{source}-{word}{_END}{_NAMES}", reach, _SCRIPTS, others)
        for source, others in (("eslint", _OXLINT), ("oxlint", ()))
        for word, reach in _LINT_REACH.items()
    ),
    # Reef cannot see past the rest. They are counted, so that a policy on comments has no gap.
    Kind("pyright", rf"{_HASH}pyright:\s*ignore{_END}(?:{_BRACKETS})?", Extent.LINE, _PYTHON),
    Kind("gosec", rf"#nosec{_END}(?:\s+{_TESTS})?", Extent.BESIDE, ("go",)),
    Kind("tsc", rf"@ts-(?:ignore|expect-error){_END}", Extent.NEXT_LINE, _SCRIPTS),
    Kind("tsc", rf"@ts-nocheck{_END}", Extent.FILE, _SCRIPTS),
    Kind("biome", rf"{_SLASHES}biome-ignore{_END}{_NAMES}", Extent.NEXT_LINE, _SCRIPTS),
    Kind("biome", rf"{_SLASHES}biome-ignore-(?:all|start){_NAMES}", Extent.FILE, _SCRIPTS),
    Kind(
        "shellcheck",
        rf"{_HASH}shellcheck\s+disable=" + _listed(r"[\w-]+"),
        Extent.NEXT_LINE,
        ("bash",),
    ),
]
_TELLTALE = re.compile(
    r"noqa|nose[cm]|lint-(?:dis|en)able|@ts-|biome-ignore|shellcheck\s+disable"
    r"|ruff\s*:|type:\s*ignore|pyright:\s*ignore"
)
_WIDER_CODES = {
    **dict.fromkeys(("import-not-found", "import-untyped"), "import"),
    **dict.fromkeys(("overload-cannot-match", "overload-overlap", "prop-decorator"), "misc"),
    "method-assign": "assignment",
    "typeddict-unknown-key": "typeddict-item",
}
_CODE = re.compile(r"[^\s,]+")
SEPARATORS = " \t\n:;,-\u2013\u2014"
# What speaks to another tool, or promises a fix, is nobody's review.
_NO_REASON = re.compile(
    r"(?:pragma|pylint|fmt|isort|yapf|type|mypy|pyright|pytype|ty|pyre\S*|ruff|flake8)\s*[:\[]"
    r"|(?:TODO|FIXME|XXX|NOSONAR|lgtm|codespell|nocover)\b|(?:[A-Za-z]+\d+[\s,]*)+$",
    re.IGNORECASE,
)


class Directive(Struct, frozen=True):
    """One tool's instruction in a comment. A comment can hold several."""

    kind: Kind
    comment: Span
    start: int  # in the comment's text
    end: int
    text: str
    codes: tuple[str, ...]  # none: every rule
    reason: str
    reach: Extent  # never BESIDE

    @property
    def source(self) -> str:
        return self.kind.source

    @property
    def line(self) -> int:
        return self.comment.line

    @property
    def target(self) -> int:
        """The line that it is about."""
        return self.comment.end_line + 1 if self.reach is Extent.NEXT_LINE else self.line

    def names(self, code: str) -> str | None:
        """How it names a rule: "" if it covers all, None if it does not cover this one."""
        if not self.codes:
            return ""
        if code in self.codes:
            return code
        if self.source == "mypy" and _WIDER_CODES.get(code) in self.codes:
            return _WIDER_CODES[code]
        if self.source == "semgrep":  # either may have the path of the rule's file before it
            ids = (c for c in self.codes if f".{code}".endswith(f".{c}") or c.endswith(f".{code}"))
            return next(ids, None)
        if self.source == "bandit":  # it takes a test's name too, which its results do not give
            return next((name for name in self.codes if "_" in name), None)
        return None


def may_have_any(text: Text) -> bool:
    """Far quicker than parsing."""
    return bool(_TELLTALE.search(text.content.lower()))


def directives_in(path: str, document: Document) -> list[Directive]:
    """In source order, with those that end a range."""
    text = document.text
    if not may_have_any(text):
        return []
    language = language_name(path, text.content)
    kinds = [kind for kind in _KINDS if kind.languages is None or language in kind.languages]
    return [found for span in document.comments() for found in _in_comment(text, span, kinds)]


def comment_text(text: Text, span: Span) -> str:
    lines = text.lines[span.line - 1 : span.end_line]
    lines[-1] = lines[-1][: span.end_column - 1]
    return "\n".join(lines)[span.column - 1 :]


def _in_comment(text: Text, span: Span, kinds: list[Kind]) -> Iterator[Directive]:
    comment = comment_text(text, span)
    if not _TELLTALE.search(comment.lower()):
        return
    matches = sorted(
        ((match, kind) for kind in kinds for match in re.finditer(kind.pattern, comment)),
        key=lambda pair: pair[0].start(),
    )
    ends = [*(match.start() for match, _ in matches[1:]), len(comment.removesuffix("*/"))]
    words = [_reason(comment[m.end() : end]) for (m, _), end in zip(matches, ends, strict=False)]
    for index, (match, kind) in enumerate(matches):
        yield Directive(
            kind,
            span,
            match.end() - len(match[0].lstrip()),
            match.end(),
            " ".join(match[0].split()),
            tuple(_CODE.findall(match.groupdict().get("codes") or "")),
            # Words after a row of directives speak for all of them.
            words[index] or words[-1],
            _reach(kind, text, span),
        )


def _reach(kind: Kind, text: Text, span: Span) -> Extent:
    is_alone = not text.line(span.line)[: span.column - 1].strip()
    if kind.reach is Extent.BESIDE:
        return Extent.NEXT_LINE if is_alone else Extent.LINE
    if kind.source == "mypy" and is_alone:
        above = text.lines[: span.line - 1]
        return Extent.FILE if all(line.lstrip()[:1] in ("", "#") for line in above) else Extent.LINE
    return kind.reach


def _reason(words: str) -> str:
    parts = (part.strip(SEPARATORS) for part in re.split(r"(?:^|\s)#+(?!\d)", words))
    kept = (p for p in parts if any(map(str.isalnum, p)) and not _NO_REASON.match(p))
    return " ".join(" ".join(kept).split())
