"""Which files the index reads."""

from msgspec import Struct

from reef_lsp import __version__
from reef_lsp.imports.resolver import is_config
from reef_lsp.index import extract
from reef_lsp.index.search import words
from reef_lsp.index.sql.migrations import is_migration

VERSION = f"{__version__} {extract.VERSION} {words.VERSION}"

# These have no facts, but a search should find them. Data and secrets are left out.
_SEARCHED = frozenset(
    "adoc astro clj css dart erb ex exs graphql hs html j2 jinja kt less lua md mdx ml "  # noqa: SIM905
    "proto rst scala scss sql svelte swift tf toml txt vue yaml yml zig Dockerfile Makefile".split()
)


class IndexInputs(Struct, frozen=True):
    """Of one listing."""

    paths: tuple[str, ...] = ()
    indexed: tuple[str, ...] = ()
    migrations: tuple[str, ...] = ()
    configs: tuple[str, ...] = ()


def is_input(path: str) -> bool:
    """Can this file's content change the project's facts?"""
    return extract.has_facts(path) or is_migration(path) or is_config(path)


def is_indexed(path: str) -> bool:
    ending = path.rpartition("/")[2].rpartition(".")[2]
    return ending in _SEARCHED or extract.has_facts(path) or is_migration(path)


def inputs_among(paths: tuple[str, ...]) -> IndexInputs:
    indexed = tuple(filter(is_indexed, paths))
    migrations = tuple(filter(is_migration, indexed))
    return IndexInputs(paths, indexed, migrations, tuple(filter(is_config, paths)))
