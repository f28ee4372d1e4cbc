"""Symbols and imports of the languages that get no deeper reading. Each has a query, `NAME.scm`.

A query is tried on the file's top-level nodes and on the children of each `@container`, so never
on the body of a function. Of two patterns that find the same name or path, the first counts.

- A definition is captured as its kind of symbol, with its `@name`. `@value` is a constant or a
  variable, by its spelling, and a `@field` counts only if it is a constant or a function. `@owner`
  or `@owner.type` is a container that it names itself. Its signature ends at its body or value, or
  with `@last`.
- An `@import` is tried wherever its keyword stands. It has a `@path`; or a `@path.named`, whose
  last part is what it imports; or a `@path.quoted`, somewhere in an expression.

Give a pattern at most one child that can repeat: with two, every pair of them is a match.
"""
