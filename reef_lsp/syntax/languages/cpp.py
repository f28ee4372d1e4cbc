"""C++, and headers of C, since a name that ends in `.h` does not tell the two apart."""

import re
from dataclasses import replace

import tree_sitter_cpp

from reef_lsp.syntax.language import kinds, named
from reef_lsp.syntax.languages.c import LANGUAGE as C

# The grammar takes `class SOME_EXPORT Name {` for a function.
_EXPORT_MACRO = re.compile(rb"\b((?:class|struct)\s+)([A-Z]\w*_[A-Z]+)(?=\s+\w+\s*(?:final|[:{]))")


def _mend(source: bytes) -> bytes:
    return _EXPORT_MACRO.sub(lambda match: match[1] + b" " * len(match[2]), source)


LANGUAGE = replace(
    C,
    grammar=tree_sitter_cpp.language,
    functions=C.functions | {"lambda_expression"},
    classes=C.classes | kinds("class_specifier namespace_definition"),
    compounds=C.compounds | kinds("for_range_loop try_statement"),
    clauses=C.clauses | {"catch_clause"},
    wrappers=C.wrappers | kinds("template_declaration friend_declaration"),
    punctuation=C.punctuation | {":"},
    bindings={**C.bindings, "using_declaration": ""},
    declarers={**C.declarers, "alias_declaration": named, "namespace_alias_definition": named},
    calls={"call_expression": "function"},
    strings=kinds("string_literal concatenated_string raw_string_literal"),
    mend=_mend,
)
