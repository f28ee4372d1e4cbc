"""Grammars, each language's tables, and parsing that copes with half-typed code."""
