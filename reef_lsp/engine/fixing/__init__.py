"""Apply the analyzers' own fixes, and change nothing that an ack has reviewed."""
