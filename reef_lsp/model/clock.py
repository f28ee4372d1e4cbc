"""Times as Reef writes them: UTC, to the second, in a form that sorts."""

from datetime import UTC, date, datetime


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def today() -> date:
    return datetime.now(UTC).date()
