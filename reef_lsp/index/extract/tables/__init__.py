"""Where code uses a database's tables. A use that may have filters out of sight is `partial`."""
