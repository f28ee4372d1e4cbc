"""Frozen values and enums that the layers pass to each other. Nothing here does I/O."""
