"""Turns a place in a file into an anchor. The only code that knows tree-sitter."""
