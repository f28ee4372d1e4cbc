"""Reef: the memory underneath a project's analyzers."""

__version__ = "0.1.0"
