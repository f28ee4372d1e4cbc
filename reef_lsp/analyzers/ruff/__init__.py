"""ruff: the analyzer that comes with Reef."""
