"""Anchors for files that are trees of entries and not programs: configuration, markup, notebooks.

A reader turns a format into entries, and one document anchors them all. Offsets in this package
count code points of `Text.content`.
"""
