"""Recognises a file that a program wrote, mostly by the comment that it left at the top."""

import re

from reef_lsp.index.extract.source import Source

_HEAD = 2000
_MINIFIED_BYTES = 20_000
_MINIFIED_LINE = 1000  # the mean length of a line
_HINT = re.compile(rb"generated|do not (?:edit|modify)")
# A comment that merely mentions generated things must not count, so the claim has to be about
# the file, or to open its line.
_CLAIM = re.compile(
    r"@generated\b|<auto-?generated"
    r"|\bthis (?:\w+ )?(?:file|code|module|class) (?:is|was|has been) "
    r"(?:an? )?(?:auto-?|automatically |machine[- ])?generated\b"
    r"|^(?:warning: |note: )?(?:code |file )?(?:is )?(?:auto[- ]?|automatically |machine[- ])?"
    r"generated(?: code| file| automatically)?(?: (?:by|from|with|using|on)\b|\W*$|\s*[-.,:!])"
    r"|\bgenerated\b.*\bdo not (?:edit|modify)\b|\bdo not (?:edit|modify)\b.*generated\b",
    re.IGNORECASE,
)
# These scaffold a file once, and people write the rest.
_SCAFFOLD = re.compile(r"django-admin|startproject|startapp|cookiecutter", re.IGNORECASE)
_PREAMBLE = frozenset(("hash_bang_line", "php_tag", "package_clause", "package_declaration"))


def is_minified(data: bytes) -> bool:
    return len(data) > max(_MINIFIED_BYTES, _MINIFIED_LINE * (data.count(b"\n") + 1))


def generated_header(source: Source) -> str:
    if not _HINT.search(source.data[:_HEAD].lower()):
        return ""
    for node in source.root.children:
        if node.start_byte >= _HEAD:
            break
        is_string = node.type == "expression_statement" and node.children[0].type == "string"
        if "comment" in node.type or is_string:
            if claim := _claim(source.between(node.start_byte, min(node.end_byte, _HEAD))):
                return claim
        elif node.type not in _PREAMBLE:
            break
    return ""


def _claim(comment: str) -> str:
    continues = False
    for line in comment.split("\n"):
        words = line.strip(" \t#/*\"'!=-")
        is_mid_sentence = continues and words.startswith("generated")
        if _CLAIM.search(words) and not _SCAFFOLD.search(words) and not is_mid_sentence:
            return words[:200]
        continues = words[-1:].isalpha()
    return ""
