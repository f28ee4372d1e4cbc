"""Turns a place in a file into an anchor, which describes it without line numbers."""
