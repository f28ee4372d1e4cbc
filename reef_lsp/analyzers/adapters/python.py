"""What the adapters for Python share."""

import os
import warnings
from collections.abc import Iterable

from msgspec import Struct

from reef_lsp.analyzers import executables
from reef_lsp.analyzers.base import Setup
from reef_lsp.files.paths import to_os
from reef_lsp.files.text import Text
from reef_lsp.model.report import Span

SOURCES = (".py", ".pyi")
INPUTS = (*SOURCES, "py.typed", "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock")

_PROBE = "<reef syntax probe>"
# Parsing warns of such things as invalid escapes, which are the analyzers' business.
warnings.filterwarnings("ignore", module=_PROBE)


class Fault(Struct, frozen=True):
    message: str
    span: Span | None


def interpreter(setup: Setup, package: str) -> str | None:
    """The Python of the project's environment, whose packages a type checker has to see."""
    return executables.in_project("python", setup.tools_root, package)


def installed_for(setup: Setup, package: str, interpreters: Iterable[str]) -> object:
    """Changes with the packages of the Pythons that a configuration names."""
    folder = setup.tools_root / to_os(package)
    return [executables.installed_beside(str(folder / os.path.expanduser(i))) for i in interpreters]


def syntax_error(text: Text) -> Fault | None:
    """By Reef's own Python, which may be older than the project's. So only a second opinion."""
    import ast

    try:
        ast.parse(text.content, _PROBE)
    except SyntaxError as error:
        return Fault(error.msg, text.line_span(error.lineno) if error.lineno else None)
    except (ValueError, RecursionError, MemoryError) as error:
        return Fault(str(error), None)
    return None
