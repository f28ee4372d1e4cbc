"""Acks: their files, and which finding each one holds.

Whether an ack holds is a pure function of the ack files, the tree, the findings and the date.
"""
