"""Works out what the code means as a whole: imports, the schema, conventions. Keeps nothing."""
