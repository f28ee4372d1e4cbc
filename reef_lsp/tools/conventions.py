"""Tools."""

from typing import Any

from reef_lsp.tools.tool import Tool

TOOLS: list[Tool[Any]] = []
