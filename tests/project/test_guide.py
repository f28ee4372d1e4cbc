"""Follows each page of the guide in a scratch project, and compares what the commands print.

A `console` block is run. A block with a `title` is written to that file, or applied to it if it is
a `diff`. Each page starts from the files of start.md, after a first check.
`REEF_WRITE_GOLDEN=1` rewrites the output.
"""

import os
import re
import shlex
from pathlib import Path

import pytest

GUIDE = Path(__file__).resolve().parents[2] / "docs/guide"
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
ACK_ID = re.compile(r"\back_[0-9a-f]{16}\b")
# Ids, digests, dates, times and ruff's version.
VARIES = re.compile(r"(?<![0-9a-z])[0-9a-f]{8,}\b|\d{8}T\d{6}|\d\d+[-:]\d\d[-:]\d\d|\d+\.\d+\.\d+")


class Reader:
    def __init__(self, project):
        self.project = project
        self.exit_code = self.ack_id = None

    def follow(self, block):
        """Does what the block says, and returns it as it should read."""
        kind, path, body = block.groups()
        if kind == "console":
            commands = re.findall(r"^\$ (.+)", body, re.MULTILINE)
            return f"```console\n{''.join(map(self.type, commands))}```"
        if path and kind == "diff":
            lines = body.splitlines(keepends=True)
            old, new = ("".join(x[1:] for x in lines if x[0] != sign) for sign in "+-")
            self.project.edit(path, old, new)
        elif path:
            self.project.write(path, body)
        return block[0]

    def type(self, command):
        if command == "echo $?":
            return f"$ {command}\n{self.exit_code}\n"
        command = ACK_ID.sub(lambda _: self.ack_id, command)  # the one that was printed last
        program, *arguments = shlex.split(command)
        if program == "git":
            return f"$ {command}\n{self.project.git(*arguments)}"
        assert program == "reef"
        result = self.project.reef(*arguments)
        printed = (result.out + result.err).replace("\r\n", "\n")
        for folder, shown in ((self.project.home, "REEF_HOME"), (self.project.root, "~/shop")):
            printed = printed.replace(str(folder), shown)
        printed = re.sub(r" +$", "", printed, flags=re.MULTILINE)  # as editors save the page
        printed = printed.replace(os.sep, "/")
        self.exit_code = result.code
        self.ack_id = [self.ack_id, *ACK_ID.findall(printed)][-1]
        return f"$ {command}\n{printed}"


@pytest.mark.parametrize("page", sorted(GUIDE.glob("*.md")), ids=lambda page: page.name)
def test_the_commands_print_what_the_page_shows(project, page):
    for _, path, body in BLOCK.findall((GUIDE / "start.md").read_text(encoding="utf-8")):
        if path:
            project.write(path, body)
    project.commit()
    if page.name != "start.md":
        project.reef("check", expect=1)
    written = page.read_text(encoding="utf-8")
    assert "```console" in written
    real = BLOCK.sub(Reader(project).follow, written)
    if os.environ.get("REEF_WRITE_GOLDEN"):
        page.write_text(real, encoding="utf-8")
        return
    assert VARIES.sub("…", real) == VARIES.sub("…", written)
