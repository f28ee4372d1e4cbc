"""Whatever can be given a task. A worker changes a copy of the tree, and never judges itself."""
