"""Adds ast-grep to what a Linux install needs, unless the C library is musl.

It has no wheel for musl, as on Alpine, and no environment marker tells musl from glibc.
"""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags


class RulesOnGlibc(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not any(tag.startswith("musllinux") for tag in platform_tags()):
            for requirement in self.metadata.core.optional_dependencies["rules"]:
                build_data["dependencies"].append(f"{requirement}; sys_platform == 'linux'")
