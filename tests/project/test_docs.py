"""Whatever a user can type has to be in the manual."""

import re
import typing
from pathlib import Path

import msgspec
import pytest

from reef_lsp.settings import schema
from tests.project import reference

ROOT = Path(__file__).resolve().parents[2]
DOCS = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [*DOCS, *sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("benchmarks/*/README.md"))]
MANUAL = "".join(file.read_text(encoding="utf-8") for file in DOCS)


def tables(kind):
    yield kind
    for field in msgspec.structs.fields(kind):
        for inner in (field.type, *typing.get_args(field.type)):
            if isinstance(inner, type) and issubclass(inner, msgspec.Struct):
                yield from tables(inner)


@pytest.mark.parametrize("table", list(tables(schema.Settings)))
def test_every_setting_is_listed(table):
    keys = [field.encode_name for field in msgspec.structs.fields(table)]
    assert [key for key in keys if not re.search(rf"[`\[.]{key}[`\].]", MANUAL)] == []


def headings(file):
    """As GitHub spells them in a link."""
    titles = re.findall(r"^#+ (.+)", file.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(file):
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", file.read_text(encoding="utf-8"))
    return [((file.parent / path).resolve() if path else file, part) for path, part in found]


@pytest.mark.parametrize("file", PAGES, ids=lambda file: str(file.relative_to(ROOT)))
def test_no_link_is_broken(file):
    assert [
        (target, part)
        for target, part in links(file)
        if not target.exists() or (part and part not in headings(target))
    ] == []


def test_the_index_has_every_page():
    index = ROOT / "docs/README.md"
    assert set(DOCS) - {target for target, _ in links(index)} == {index}


@pytest.mark.parametrize("name", reference.PARTS)
def test_the_generated_reference_is_current(name):
    written = (reference.FOLDER / name).read_text(encoding="utf-8")
    assert written == reference.current(name), "run `python -m tests.project.reference`"
