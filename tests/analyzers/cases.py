"""The files in `fixtures/analyzers/`: a tiny package for each analyzer, and ways to break it."""

import tomllib
from pathlib import Path

import msgspec
from msgspec import Struct

Files = dict[str, str | list[int]]  # by path in the package; a list is bytes


class _Table(Struct, rename="kebab", forbid_unknown_fields=True):
    pass


class Expected(_Table):
    path: str
    code: str
    line: int | None = None
    column: int | None = None  # in code points, from 1
    flagged: str | None = None  # the text from there to the end of its span
    url: str | None = None  # without this key, any link will do; "" for none
    security: bool = False
    secret: bool = False


class Fault(_Table):
    """Files to lay over the package. The run is not clean, and the first finding is kept."""

    files: Files
    says: str  # in the source's detail, or in a finding that says that a file was not checked


class Case(_Table, kw_only=True):
    source: str = ""  # by default the file's name
    program: str = ""  # on PATH, if that is not the name in its command
    needs: list[str] = []  # other programs
    folder: str = "svc"  # of the package; "" for a tool that only works at the root
    settings: str = ""  # more of .reef/config.toml
    files: Files  # with the configuration that it is detected from
    findings: list[Expected]  # all of them
    faults: dict[str, Fault] = {}  # a bad configuration, a syntax error, a skipped file, ...
    # Laid over the package: one comment hides the first finding, with the reason "it is fine".
    commented: Files = {}
    fixed: dict[str, str] = {}  # the files that `reef fix --unsafe` changes


CASES = {
    file.stem: msgspec.convert(tomllib.loads(file.read_text(encoding="utf-8")), Case)
    for file in sorted((Path(__file__).parents[2] / "fixtures/analyzers").glob("*.toml"))
}
