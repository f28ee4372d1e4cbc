"""The `reef` command: a thin skin on the engine. It imports only what the given command needs."""
