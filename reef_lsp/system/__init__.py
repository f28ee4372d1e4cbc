"""The only code that starts a process or calls what just one operating system has."""
