"""One module for each command, or for a pair that undo each other."""
