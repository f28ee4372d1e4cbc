"""Stored findings, moved to where their code is now and matched with acks."""
