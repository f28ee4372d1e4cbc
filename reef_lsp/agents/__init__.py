"""Governed work: every action is ruled on before it runs, and only fresh evidence accepts it."""
