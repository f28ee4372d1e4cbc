"""A tool's arguments as a short JSON Schema. An agent pays for each byte at every turn."""

from collections.abc import Mapping
from typing import Any

import msgspec

from reef_lsp.engine import Json

_SAYS_NOTHING: tuple[object, ...] = (None, [], ())


def input_schema(arguments: type) -> Json:
    """With no `$ref` and no union with null, which several clients cannot read."""
    (schema,), definitions = msgspec.json.schema_components([arguments], ref_template="{name}")
    return _plain(schema, definitions)


def _plain(schema: Mapping[str, Any], definitions: Mapping[str, Json]) -> Json:
    plain = {k: v for k, v in schema.items() if k != "title" and v not in _SAYS_NOTHING}
    if "$ref" in plain:
        return _plain(definitions[plain.pop("$ref")] | plain, definitions)
    if "anyOf" in plain:
        options = [option for option in plain.pop("anyOf") if option != {"type": "null"}]
        if len(options) == 1:
            return _plain(options[0] | plain, definitions)
        plain["anyOf"] = [_plain(option, definitions) for option in options]
    if "properties" in plain:
        plain["properties"] = {k: _plain(v, definitions) for k, v in plain["properties"].items()}
    if "items" in plain:
        plain["items"] = _plain(plain["items"], definitions)
    if "enum" in plain and all(isinstance(value, str) for value in plain["enum"]):
        plain["type"] = "string"
    return plain
