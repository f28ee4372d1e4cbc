"""One file per request. Each handler takes the server's `State` and the parameters."""
