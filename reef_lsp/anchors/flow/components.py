"""Findings in files that are not plain code: data, templates, and the scripts inside them."""

import re
from collections.abc import Collection, Iterator

from reef_lsp.anchors.structured.by_entries import EntryDocument
from reef_lsp.anchors.structured.embedded import EmbeddingDocument
from reef_lsp.model.flow import FLAGGED, Watched
from reef_lsp.model.report import Span
from reef_lsp.syntax.digests import digest

_NAME = re.compile(r"[A-Za-z_][\w$]*")
# What a template can write or call through: `v-model`, `bind:value` and handlers of events.
_BINDING = re.compile(
    r"""(?<=\s)(?:v-model|bind:|v-on:|on:?(?=[a-z])|@|:?ref\b)[\w.:-]{0,80}
    (?:\s{0,80}=\s{0,80}("[^"]{0,4000}"|'[^']{0,4000}'
    |\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,999}\}){0,999}+\}){0,4000}+\}))?""",
    re.VERBOSE,
)


def entry_places(path: str, document: EntryDocument, span: Span) -> Iterator[tuple[Watched, str]]:
    """The flagged entry and those that it refers to, each with its full digest."""
    site = document.site(span)
    yield _place(FLAGGED, path, site.lines, site.anchor.code)
    for label, lines, code in document.dependencies(span):
        yield _place(f"`{label}`" if " " not in label else label, path, lines, code)


def template_names(document: EmbeddingDocument, span: Span) -> list[str]:
    """The names of the script that the flagged part of a template may use."""
    codes = (expression.code for expression in document.expressions(span))
    return sorted({name for code in codes for name in _NAME.findall(code)})


class TemplateBindings:
    """Where a template may set a name of its script, or call one with a value of its own."""

    def __init__(self, path: str, document: EmbeddingDocument) -> None:
        self._by_name: dict[str, list[tuple[Watched, str]]] = {}
        text, line, position = document.text.content, 1, 0
        for match in _BINDING.finditer(text) if not path.endswith(".ipynb") else ():
            line, position = line + text.count("\n", position, match.start()), match.start()
            if document.script.to_script(document.text.line_span(line)) and not match[1]:
                continue
            code = digest(b"binding", ["".join(match[0].split()).encode(errors="replace")]).decode()
            found = _place("the template", path, (line, line + match[0].count("\n")), code)
            for name in set(_NAME.findall(match[1] or match[0])):
                self._by_name.setdefault(name, []).append(found)

    def of(self, names: Collection[str]) -> list[tuple[Watched, str]]:
        return list(
            dict.fromkeys(one for name in sorted(names) for one in self._by_name.get(name, ()))
        )


def _place(label: str, path: str, lines: tuple[int, int], code: str) -> tuple[Watched, str]:
    return Watched(label, path, lines, code[:16]), code
