"""Tools on another server. Only those that the settings name are called, each after a ruling."""

from reef_lsp.agents.workers.tool.caller import ToolWorker, build

__all__ = ["ToolWorker", "build"]
