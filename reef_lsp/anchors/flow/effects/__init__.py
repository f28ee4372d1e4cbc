"""Reads one statement, in any of the grammars: what it reads, writes and calls."""
