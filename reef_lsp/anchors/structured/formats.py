"""Which structured format a file is in. Asking imports no reader.

Only TOML and HCL are read with tree-sitter, and YAML with PyYAML. The published grammars of the
others refuse valid files: a trailing comma in JSONC, `@container` in CSS, a `>` in HTML text.
"""

import re

# A module of `readers` and a `Format` in it: the endings or whole names of its files.
_TABLE = {
    "css.CSS": ".css",
    "css.SCSS": ".scss .less .pcss",
    "dockerfile.DOCKERFILE": ".dockerfile .containerfile",
    "hcl.HCL": ".tf .tfvars .hcl .tofu .nomad",
    "json.JSON": ".json .jsonc .json5 .webmanifest .babelrc Pipfile.lock composer.lock flake.lock",
    "markup.HTML": ".html .htm .xhtml",
    "markup.SVELTE": ".svelte",
    "markup.VUE": ".vue",
    "notebook.NOTEBOOK": ".ipynb",
    "toml.TOML": ".toml Pipfile Cargo.lock poetry.lock uv.lock pdm.lock",
    "yaml.YAML": ".yaml .yml",
}

_BY_NAME = {name: found for found, names in _TABLE.items() for name in names.split()}
_DOCKERFILE = re.compile(
    r"(?i)(?:docker|container)file(?:[.-](?!(?:.*\.)?(?:md|dockerignore)$).*)?"
)


def format_name(path: str) -> str | None:
    name = path.rpartition("/")[2]
    _, dot, ending = name.rpartition(".")
    if found := _BY_NAME.get(name) or _BY_NAME.get(dot + ending.lower()):
        return found
    return "dockerfile.DOCKERFILE" if _DOCKERFILE.fullmatch(name) else None
