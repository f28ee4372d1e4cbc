"""Audit packs: evidence bundled so that it verifies without the workspace that it came from."""
