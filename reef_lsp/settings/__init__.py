"""`.reef/config.toml` and the place of local state. Reads and checks them, and runs nothing."""
