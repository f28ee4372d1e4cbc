"""Run analyzers or import logs, anchor their reports, and say how current the results are."""
