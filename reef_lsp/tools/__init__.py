"""The typed tool registry, and the JSON that every surface prints. Holds no rules of its own."""
