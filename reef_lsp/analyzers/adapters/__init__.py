"""One file for each analyzer: how to call it, and how to tell what it really checked."""
