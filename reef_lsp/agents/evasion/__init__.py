"""Ways to be rid of a finding without fixing it, read from the syntax trees of a patch."""
