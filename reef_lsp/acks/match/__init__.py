"""Which finding each ack holds: a pure function of acks, tree, findings and date."""
