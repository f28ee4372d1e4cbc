"""Globs as people type them: the syntax of `.gitignore`, and `{a,b}` too."""

from collections.abc import Iterable

_MAX_ALTERNATIVES = 200


def with_braces_expanded(globs: Iterable[str]) -> list[str]:
    """`*.{ts,tsx}` is two patterns. Raises ValueError for one that is too many."""
    return [each for glob in globs for each in _alternatives(glob)]


def _alternatives(glob: str) -> list[str]:
    done, pending = [], [glob]
    while pending:
        head, closed, after = (each := pending.pop()).partition("}")
        before, opened, inner = head.rpartition("{")
        if opened and closed:
            pending += (before + option + after for option in inner.split(","))
        else:
            done.append(each)
        if len(done) + len(pending) > _MAX_ALTERNATIVES:
            raise ValueError(f"has more than {_MAX_ALTERNATIVES} alternatives")
    return done
