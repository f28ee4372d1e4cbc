"""Reef: the memory underneath a project's analyzers."""

__version__ = "0.2.0"
