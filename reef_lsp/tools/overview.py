"""Tools for finding one's feet in a workspace."""

from typing import Any

from reef_lsp.tools.batch import TOOL_BATCH
from reef_lsp.tools.instructions import REEF_INSTRUCTIONS
from reef_lsp.tools.open_loops import PROJECT_OPEN_LOOPS
from reef_lsp.tools.text_search import LIVE_TEXT_SEARCH
from reef_lsp.tools.tool import Tool

TOOLS: list[Tool[Any]] = [PROJECT_OPEN_LOOPS, REEF_INSTRUCTIONS, LIVE_TEXT_SEARCH, TOOL_BATCH]
