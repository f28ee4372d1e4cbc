"""The answer to each question that acceptance asks, and the verdict that they add up to."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

_NAMED = 3  # in one line
_KEPT = 200


class Acceptance(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    UNVERIFIED = "unverified"
    FAILED = "failed"  # the worker did not finish
    CANCELLED = "cancelled"


class Result(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNCHECKED = "unchecked"


class Criterion(Struct, frozen=True):
    name: str
    result: Result
    detail: str
    problems: tuple[str, ...] = ()


class Judgement(Struct, frozen=True):
    verdict: Acceptance
    reason: str
    criteria: tuple[Criterion, ...] = ()


def criterion(name: str, fine: str, faults: Sequence[str], doubts: Sequence[str] = ()) -> Criterion:
    """`faults` are known to be wrong, and `doubts` could not be checked."""
    problems = list(dict.fromkeys([*faults, *doubts]))
    if not problems:
        return Criterion(name, Result.PASSED, fine)
    more = f"; and {len(problems) - _NAMED:,} more" if len(problems) > _NAMED else ""
    result = Result.FAILED if faults else Result.UNCHECKED
    return Criterion(name, result, "; ".join(problems[:_NAMED]) + more, tuple(problems[:_KEPT]))
