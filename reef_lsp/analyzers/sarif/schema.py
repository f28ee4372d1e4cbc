"""The parts of SARIF 2.1.0 that Reef reads. The rest of a log is skipped without being built.

Almost anything may be null, because many producers write that for an empty list.
"""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from msgspec import Meta, Struct

# Producers write 0 or -1 for "unknown". The upper bound is that of LSP's positions.
Number = Annotated[int, Meta(le=2**31 - 1)]

_Item = TypeVar("_Item")


def item_at(items: Sequence[_Item] | None, index: int | None) -> _Item | None:
    """What an index in a log refers to. -1 means that there is none."""
    return items[index] if items and index is not None and 0 <= index < len(items) else None


class _Node(Struct, rename="camel", frozen=True, gc=False):
    pass


class Message(_Node, frozen=True):
    text: str | None = None
    markdown: str | None = None
    id: str | None = None
    arguments: list[str | int | float] | None = None


class Content(_Node, frozen=True):
    text: str | None = None
    binary: str | None = None


class ArtifactLocation(_Node, frozen=True):
    uri: str | None = None
    uri_base_id: str | None = None
    index: int | None = None


class Artifact(_Node, frozen=True):
    location: ArtifactLocation | None = None
    parent_index: int | None = None
    hashes: dict[str, str] | None = None
    contents: Content | None = None


class Region(_Node, frozen=True):
    start_line: Number | None = None
    start_column: Number | None = None
    end_line: Number | None = None
    end_column: Number | None = None
    char_offset: int | None = None
    char_length: int | None = None
    byte_offset: int | None = None
    byte_length: int | None = None
    snippet: Content | None = None


class PhysicalLocation(_Node, frozen=True):
    artifact_location: ArtifactLocation | None = None
    region: Region | None = None
    context_region: Region | None = None


class LogicalLocation(_Node, frozen=True):
    name: str | None = None
    fully_qualified_name: str | None = None


class Location(_Node, frozen=True):
    physical_location: PhysicalLocation | None = None
    logical_locations: list[LogicalLocation] | None = None
    message: Message | None = None


class Replacement(_Node, frozen=True):
    deleted_region: Region | None = None
    inserted_content: Content | None = None


class ArtifactChange(_Node, frozen=True):
    artifact_location: ArtifactLocation | None = None
    replacements: list[Replacement] | None = None


class Fix(_Node, frozen=True):
    description: Message | None = None
    artifact_changes: list[ArtifactChange] | None = None


class Suppression(_Node, frozen=True):
    status: str | None = None
    state: str | None = None  # what drafts of the standard called `status`
    justification: str | None = None


class Properties(
    _Node, frozen=True, rename={"security_severity": "security-severity", "place": "reef.place"}
):
    """A property bag may hold anything, so only Reef's own names can make a log invalid."""

    tags: Any = None
    security_severity: Any = None
    place: PhysicalLocation | None = None  # the true one, where GitHub would refuse it


class ComponentReference(_Node, frozen=True):
    name: str | None = None
    index: int | None = None
    guid: str | None = None


class Reference(_Node, frozen=True):
    id: str | None = None
    index: int | None = None
    guid: str | None = None
    tool_component: ComponentReference | None = None


class Result(_Node, frozen=True):
    message: Message
    rule_id: str | None = None
    rule_index: int | None = None
    rule: Reference | None = None
    kind: str | None = None
    level: str | None = None
    baseline_state: str | None = None
    locations: list[Location] | None = None
    related_locations: list[Location] | None = None
    fixes: list[Fix] | None = None
    suppressions: list[Suppression] | None = None
    properties: Properties | None = None


class Configuration(_Node, frozen=True):
    level: str | None = None


class Descriptor(_Node, frozen=True):
    id: str | None = None
    guid: str | None = None
    short_description: Message | None = None
    message_strings: dict[str, Message] | None = None
    default_configuration: Configuration | None = None
    help_uri: str | None = None
    properties: Properties | None = None


class Component(_Node, frozen=True):
    name: str
    guid: str | None = None
    version: str | None = None
    semantic_version: str | None = None
    rules: list[Descriptor] | None = None
    notifications: list[Descriptor] | None = None
    global_message_strings: dict[str, Message] | None = None


class SarifTool(_Node, frozen=True):
    driver: Component
    extensions: list[Component] | None = None


class Notification(_Node, frozen=True):
    message: Message | None = None
    level: str | None = None
    descriptor: Reference | None = None
    locations: list[Location] | None = None


class Override(_Node, frozen=True):
    descriptor: Reference
    configuration: Configuration


class Invocation(_Node, frozen=True):
    execution_successful: bool | None = None
    exit_code_description: str | None = None
    rule_configuration_overrides: list[Override] | None = None
    tool_execution_notifications: list[Notification] | None = None
    tool_configuration_notifications: list[Notification] | None = None


class AutomationDetails(_Node, frozen=True):
    id: str | None = None


class RunProperties(
    _Node,
    frozen=True,
    rename={
        "language": "semmle.sourceLanguage",
        "workspace": "reef.workspace",
        "is_partial": "reef.partial",
    },
):
    language: Any = None
    workspace: Any = None
    is_partial: Any = None


class Provenance(_Node, frozen=True):
    revision_id: str | None = None


class ExternalFiles(_Node, frozen=True):
    results: list[Any] | None = None


class Run(_Node, frozen=True):
    tool: SarifTool
    results: list[Result] | None = None
    artifacts: list[Artifact] | None = None
    invocations: list[Invocation] | None = None
    original_uri_base_ids: dict[str, ArtifactLocation] | None = None
    automation_details: AutomationDetails | None = None
    version_control_provenance: list[Provenance] | None = None
    column_kind: str | None = None
    newline_sequences: list[str] | None = None
    external_property_file_references: ExternalFiles | None = None
    properties: RunProperties | None = None


class Versioned(_Node, frozen=True):
    version: str | None = None


class SarifLog(_Node, frozen=True):
    runs: list[Run] | None
    version: str | None = None
