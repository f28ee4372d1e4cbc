"""Modules that a check does without, and should not wait for."""

import importlib
from typing import Any


class OnDemand:
    """Stands for a module of the engine, and imports it at its first use."""

    def __init__(self, module: str) -> None:
        self._module = f"{__package__}.{module}"

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module(self._module), name)
