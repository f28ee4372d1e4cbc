"""Rank files for a question, and find what a term names."""
