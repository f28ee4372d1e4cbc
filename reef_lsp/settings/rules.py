"""The keys of `[rules]`."""

from msgspec import Struct


class RuleSettings(Struct, frozen=True, rename="kebab"):
    enable: tuple[str, ...] = ()  # patterns of rules that are off by default
    disable: tuple[str, ...] = ()
