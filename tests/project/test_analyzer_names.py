"""What Reef knows of an analyzer is in its definition and its parser, and nowhere else."""

import re
from pathlib import Path

import pytest

import reef_lsp
from reef_lsp.analyzers.definition import shipped

PACKAGE = Path(reef_lsp.__file__).parent
TEXTS = {
    file.relative_to(PACKAGE).as_posix(): file.read_text(errors="replace")
    for file in PACKAGE.rglob("*")
    if file.is_file() and not {"analyzers", "__pycache__"} & set(file.relative_to(PACKAGE).parts)
}


@pytest.mark.parametrize("name", [name for name, it in shipped().items() if not it.implementation])
def test_no_analyzers_name_appears_outside_analyzers(name):
    # A longer name counts as the start of a word too, as in `.eslintignore`.
    word = re.compile(rf"(?<![a-z]){re.escape(name)}" + r"(?![a-z])" * (len(name) < 4), re.I)

    assert TEXTS
    assert [path for path, text in TEXTS.items() if word.search(f"{path}\n{text}")] == []
