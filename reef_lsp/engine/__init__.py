"""`Workspace`, the one facade: every surface gets the same answer because it asks here.

Only runs are stored. Status and freshness are worked out on each read, from the tree as it is.
"""
