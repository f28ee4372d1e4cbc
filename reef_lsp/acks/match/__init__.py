"""Which finding each ack holds: a pure function of the acks, the tree, the findings and the date."""
