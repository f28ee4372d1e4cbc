"""Runs analyzers and reads what they print. Says which files were analyzed, and keeps nothing."""
