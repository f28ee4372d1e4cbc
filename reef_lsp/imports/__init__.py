"""Resolves an import to the workspace's files. It parses no code: start at `resolver`."""
