"""The daemon and its page. Translates HTTP, and holds no rules."""
