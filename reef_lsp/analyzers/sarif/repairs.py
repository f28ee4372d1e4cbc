"""Locations that a producer gets wrong in a way that the file's text can put right."""

import re

from msgspec import structs

from reef_lsp.analyzers.sarif.schema import PhysicalLocation, Region
from reef_lsp.files.notebook import NOTEBOOK_SUFFIX, cells_of, whole_file
from reef_lsp.files.text import Text
from reef_lsp.model.report import Span

_BANDIT_CONTEXT_LINES = 2
_STRING = re.compile(rb"""[A-Za-z]{0,2}(["']).*\1""")


def bandit(location: PhysicalLocation, path: str, text: Text) -> PhysicalLocation:
    """Bandit ends every range on its second line, but with the column of its last one.

    And where the context starts below the range, the snippet is some other line of the context.
    """
    region, context = location.region, location.context_region
    if not (region and region.start_line and context and context.start_line and context.end_line):
        return location
    if context.start_line > region.start_line:
        region = structs.replace(region, snippet=None)
        # A flagged string has its own columns, but the lines of the expression around it.
        line, columns = context.start_line + 1, (region.start_column or 1, region.end_column or 1)
        if _STRING.fullmatch(text.line(line).encode()[columns[0] - 1 : columns[1] - 1]):
            region = structs.replace(region, start_line=line, end_line=line)
    if region.start_line and region.end_line == region.start_line + 1:
        last = region.start_line + context.end_line - context.start_line - _BANDIT_CONTEXT_LINES
        # The end of the file may have cut the context short.
        is_cut = context.end_line >= len(text.lines) - 1
        for line in range(max(last, region.end_line), (len(text.lines) if is_cut else last) + 1):
            if _can_end_at(text.line(line), region.end_column or 1):
                region = structs.replace(region, end_line=line)
                break
    return structs.replace(location, region=region)


def _can_end_at(line: str, column: int) -> bool:
    code = line.encode("utf-8", "replace")
    before, after = code[: column - 1], code[column - 1 :]
    return len(before) == column - 1 and bool(before[-1:].strip()) and not after[:1].isalnum()


def gitleaks(location: PhysicalLocation, path: str, text: Text) -> PhysicalLocation:
    """Its end is inclusive, and below the first line it counts the line end before as a column."""
    region = location.region
    if not (region and region.start_line and region.start_column and region.end_column):
        return location
    start = max(region.start_column - (region.start_line > 1), 1)
    end = region.end_column + ((region.end_line or region.start_line) == 1)
    region = structs.replace(region, start_column=start, end_column=end)
    return structs.replace(location, region=region)


def ruff(location: PhysicalLocation, path: str, text: Text) -> PhysicalLocation:
    """In a notebook, ruff counts the lines of the code cells, and not those of the file."""
    region = location.region
    if not path.endswith(NOTEBOOK_SUFFIX) or region is None or not region.start_line:
        return location
    code = [cell for cell in cells_of(text) if cell.is_code]
    first, last, found = region.start_line, region.end_line or region.start_line, whole_file(text)
    # It leaves out the cells of some magics.
    for cell in () if any(c.text.content.lstrip().startswith("%%") for c in code) else code:
        if 1 <= first <= len(cell.text.lines):
            end_column = region.end_column or len(cell.text.line(last)) + 1
            found = cell.to_file(Span(first, region.start_column or 1, last, end_column))
        first, last = first - len(cell.text.lines), last - len(cell.text.lines)
    return PhysicalLocation(region=Region(*structs.astuple(found)))
