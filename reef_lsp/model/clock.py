"""Times as Reef writes them: UTC, to the second, in a form that sorts."""

from datetime import UTC, date, datetime, timedelta


def now() -> str:
    return days_ago(0)


def days_ago(days: int) -> str:
    return (datetime.now(UTC) - timedelta(days)).strftime("%Y-%m-%dT%H:%M:%SZ")


def today() -> date:
    return datetime.now(UTC).date()
