"""A second opinion on whether Python code parses."""

import ast
import warnings

from msgspec import Struct

from reef_lsp.files.text import Text
from reef_lsp.model.report import Span

_PROBE = "<reef syntax probe>"
# Parsing warns of such things as invalid escapes, which are the analyzers' business.
warnings.filterwarnings("ignore", module=_PROBE)


class Fault(Struct, frozen=True):
    message: str
    span: Span | None


def syntax_error(text: Text) -> Fault | None:
    """By Reef's own Python, which may be older than the project's. So only a second opinion."""
    try:
        ast.parse(text.content, _PROBE)
    except SyntaxError as error:
        return Fault(error.msg, text.line_span(error.lineno) if error.lineno else None)
    except (ValueError, RecursionError, MemoryError) as error:
        return Fault(str(error), None)
    return None
