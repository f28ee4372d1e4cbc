"""What the facts of all files say together. Conventions and rules both build on it."""
