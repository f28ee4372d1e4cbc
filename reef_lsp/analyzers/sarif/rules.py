"""A result's rule, and the code, level, tags and message that follow from it."""

import re
from collections.abc import Mapping

from msgspec import Struct

from reef_lsp.analyzers.sarif.producers import Producer
from reef_lsp.analyzers.sarif.schema import (
    Component,
    Descriptor,
    Message,
    Properties,
    Reference,
    Result,
    Run,
    item_at,
)
from reef_lsp.model.report import Severity, Tag

NO_CODE = "no-rule-id"

_SEVERITIES = {"warning": Severity.WARN, "note": Severity.INFO, "none": Severity.INFO}
_SECURITY_TAG = re.compile(r"security$|(?:external/)?(?:cwe|owasp)\b", re.IGNORECASE)
_SECRET_TAG = re.compile(r"secret|cwe-0*(?:798|259)\b", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,6})\}")
_LINK_TO_LOCATION = re.compile(r"\[((?:[^\[\]\\]|\\.)+)\]\(\d+\)")
_NO_REFERENCE = Reference()


class Rule(Struct, frozen=True, gc=False):
    code: str
    level: str | None
    url: str | None
    tags: tuple[Tag, ...]
    templates: Mapping[str, Message]
    summary: str

    def severity(self, result: Result) -> Severity:
        level = result.level or (self.level if result.kind in (None, "fail") else "none")
        # A level that Reef does not know, such as `critical`, must not slip under `--fail-on`.
        return _SEVERITIES.get((level or "warning").lower(), Severity.ERROR)

    def tags_for(self, result: Result) -> tuple[Tag, ...]:
        own = _classes(result.properties)
        return tuple(dict.fromkeys((*self.tags, *own))) if own else self.tags

    def message(self, result: Result) -> str:
        text = text_of(result.message, self.templates)
        if result.related_locations:
            text = _LINK_TO_LOCATION.sub(r"\1", text)
        return text or self.summary or self.code


class RunRules:
    """The rules of one run."""

    def __init__(self, run: Run, producer: Producer) -> None:
        self._producer = producer
        self._driver = run.tool.driver
        self._extensions = run.tool.extensions or []
        self._known: dict[tuple[str | None, int | None, Reference | None], Rule] = {}
        self._by_id: dict[str | None, tuple[Component, Descriptor]] = {}
        self._by_guid: dict[str | None, tuple[Component, Descriptor]] = {}
        for component in (self._driver, *self._extensions):
            for descriptor in component.rules or ():
                if descriptor.id:
                    self._by_id.setdefault(descriptor.id, (component, descriptor))
                if descriptor.guid:
                    self._by_guid.setdefault(descriptor.guid, (component, descriptor))
        self._levels = {
            self._find(override.descriptor)[1].id or override.descriptor.id: level
            for invocation in run.invocations or ()
            for override in invocation.rule_configuration_overrides or ()
            if (level := override.configuration.level)
        }

    def of(self, result: Result) -> Rule:
        key = result.rule_id, result.rule_index, result.rule
        rule = self._known.get(key)
        if rule is None:
            given = result.rule or _NO_REFERENCE
            index = result.rule_index if given.index is None else given.index
            reference = Reference(
                result.rule_id or given.id, index, given.guid, given.tool_component
            )
            rule = self._known[key] = self._describe(reference)
        return rule

    def _describe(self, reference: Reference) -> Rule:
        component, descriptor = self._find(reference)
        code = reference.id or descriptor.id or NO_CODE
        if code.isdigit():
            code = self._producer.code_prefix + code
        default = descriptor.default_configuration
        url = descriptor.help_uri or ""
        is_unchecked = code in self._producer.unchecked_codes or self._producer.is_ended_by(code)
        tags = [Tag.UNCHECKED] * is_unchecked + _classes(descriptor.properties)
        return Rule(
            code=code,
            level=self._levels.get(descriptor.id or code, default.level if default else None),
            url=url if url.startswith(("https://", "http://")) else None,  # editors open it
            tags=tuple(tags),
            templates=(component.global_message_strings or {}) | (descriptor.message_strings or {}),
            summary=text_of(descriptor.short_description),
        )

    def _find(self, reference: Reference) -> tuple[Component, Descriptor]:
        component = self._component(reference)
        indexed = item_at(component.rules, reference.index)
        if indexed and reference.id in (None, indexed.id):
            return component, indexed
        # A result's id may add one component to its rule's: `CA2101/md5`.
        parent_id = (reference.id or "").rpartition("/")[0]
        return (
            self._by_guid.get(reference.guid)
            or self._by_id.get(reference.id)
            or self._by_id.get(parent_id)
            or (component, indexed or Descriptor())
        )

    def _component(self, reference: Reference) -> Component:
        wanted = reference.tool_component
        if wanted is None:
            return self._driver
        named = (
            extension
            for extension in self._extensions
            if extension.name == wanted.name or (wanted.guid and extension.guid == wanted.guid)
        )
        return item_at(self._extensions, wanted.index) or next(named, self._driver)


def text_of(message: Message | None, templates: Mapping[str, Message] | None = None) -> str:
    if message is None:
        return ""
    if message.text and not message.arguments:
        return message.text  # producers do not double the braces of code that they quote
    template = (templates or {}).get(message.id or "", message)
    text = message.text or template.text or message.markdown or template.markdown
    arguments = [str(argument) for argument in message.arguments or ()]
    if not text:
        return " ".join([message.id or "", *arguments]).strip()

    def fill(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0][0]
        return arguments[int(match[1])] if int(match[1]) < len(arguments) else match[0]

    return _PLACEHOLDER.sub(fill, text)


def _classes(properties: Properties | None) -> list[Tag]:
    if properties is None:
        return []
    given = properties.tags if isinstance(properties.tags, list) else ()
    tags = [tag for tag in given if isinstance(tag, str)]
    is_security = properties.security_severity is not None or any(map(_SECURITY_TAG.match, tags))
    return [Tag.SECURITY] * is_security + [Tag.SECRET] * any(map(_SECRET_TAG.search, tags))
