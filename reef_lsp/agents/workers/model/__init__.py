"""Reef's own loop around a language model. The model only asks: the gate decides."""

from reef_lsp.agents.workers.model.loop import ModelWorker, build

__all__ = ["ModelWorker", "build"]
