"""Confine a worker's processes: no secrets, no network, and only the copy to write in."""
