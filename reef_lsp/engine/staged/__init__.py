"""`--staged-acks`: check the commit that is being made, and not the working tree."""
