"""Answers questions across statements: what a name is, what writes to it, and who calls it."""
