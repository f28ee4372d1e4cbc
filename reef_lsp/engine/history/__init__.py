"""The workspace's evidence chain, read back: checkpoints, exports and the trend."""
