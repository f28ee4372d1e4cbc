"""The index of facts. Only what was read is stored; freshness is worked out on each read."""
