"""The optional code index: symbols, imports, routes and schemas, for the tools and the rules.

`extract/` and `sql/` read files, `refreshing` stores what they found, and an `IndexSnapshot`
answers from that. Only what was read is stored; freshness is worked out on each read.
"""
