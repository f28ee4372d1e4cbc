"""A database's schema, from its migrations or from the database itself. Never writes to one."""
