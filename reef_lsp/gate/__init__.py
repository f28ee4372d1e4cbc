"""The only code that starts a process, and the record of which workspaces may run their own."""
