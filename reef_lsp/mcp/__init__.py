"""The only code that knows MCP's server side. Translates the tool registry, and holds no rules."""
