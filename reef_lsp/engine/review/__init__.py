"""What a person decides: acks, renewals, the baseline. Files and chain are written together."""
