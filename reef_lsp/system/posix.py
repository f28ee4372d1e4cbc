"""Whether this is a POSIX system, and how many cores it gives Reef."""

import os

AVAILABLE = os.name == "posix"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
