"""The way in: a file's text, opened so that places in it can be anchored."""

from reef_lsp.anchors.by_lines import LineDocument
from reef_lsp.anchors.protocol import Document as Document
from reef_lsp.anchors.structured.formats import format_name
from reef_lsp.files.text import Text
from reef_lsp.syntax.jsx import WITH_JSX, may_have_bare_ampersand
from reef_lsp.syntax.languages import language_name

_MARKDOWN = (
    r"(?ms)^[ \t]*+(?P<fence>`{3,}+|~{3,}+).*?(?:^[ \t]*+(?P=fence)|\Z)"
    r"|(?P<ticks>`++)[^\n]*?(?P=ticks)|(?P<comment><!--.*?-->)|<!--.*"
)
_SQL = r"""(?s)'[^']*+'|"[^"]*+"|(?P<comment>--[^\n]*+|/\*.*?\*/)|/\*.*"""
_LEXERS = {"md": _MARKDOWN, "markdown": _MARKDOWN, "sql": _SQL}


def has_grammar(path: str) -> bool:
    """Whether it is source code. Judged by name alone, so a shebang does not count."""
    return language_name(path) is not None


def open_document(
    path: str, text: Text, *, being_typed: bool = False, algorithm: int = 2
) -> Document:
    """Algorithm 1 is for the acks that it made. It knew no structured format, and no Kotlin."""
    # Imported late: a command that finds everything in the store never pays for a parser.
    language = language_name(path, text.content)
    if language and (algorithm > 1 or language != "kotlin"):
        from reef_lsp.anchors.by_syntax import open_parsed

        return open_parsed(language, text, being_typed, algorithm)
    if algorithm > 1 and (name := format_name(path)):
        from reef_lsp.anchors.structured.embedded import open_structured

        return open_structured(name, text, being_typed)
    return LineDocument(text, lexer=_LEXERS.get(path.rpartition(".")[2].lower(), ""))


def algorithms_can_differ(path: str, text: Text) -> bool:
    """If not, algorithms 1 and 2 give the same anchors throughout the file. Parses nothing."""
    language = language_name(path, text.content)
    if language in WITH_JSX:
        return may_have_bare_ampersand(text.utf8)
    return language == "kotlin" if language else format_name(path) is not None
