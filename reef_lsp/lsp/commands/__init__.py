"""The commands. Each takes the server's `State`, then its arguments, checked by annotation."""
