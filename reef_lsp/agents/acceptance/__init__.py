"""Decide on a patch from fresh runs alone. Nothing that a worker says or leaves behind counts."""
