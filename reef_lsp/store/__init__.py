"""Findings, runs and the chain in SQLite. The only code that knows peewee; it holds no rules."""
