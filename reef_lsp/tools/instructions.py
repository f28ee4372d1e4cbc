"""What a team has written down for whoever works on some files."""

import os
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from reef_lsp.engine import Json, Snapshot
from reef_lsp.files.listing import patterns
from reef_lsp.files.paths import REEF_FOLDER, is_within
from reef_lsp.files.tree import FileTree
from reef_lsp.tools.masked import masked
from reef_lsp.tools.tool import (
    Reading,
    SnapshotTool,
    workspace_paths,
)

AGENTS_FILE = "AGENTS.md"
INSTRUCTIONS_FILE = f"{REEF_FOLDER}/instructions.md"
_MAX_CHARACTERS = 32_000

_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]|$)")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_SCOPE = re.compile(r" {0,3}applies to:(.*)", re.IGNORECASE)
_PATTERN = re.compile(r"`([^`]+)`|([^\s,`]+)")


class ReefInstructions(Reading, frozen=True, kw_only=True):
    files: tuple[str, ...] = ()


class _Entry(Struct):
    line: int
    level: int  # of its heading; 0 for the text before the first
    scope: tuple[str, ...] = ()
    lines: list[str] = []


def instructions_for(tree: FileTree, paths: Sequence[str] | None) -> list[Json]:
    """Nearest first. Without paths, those that apply everywhere."""
    named = list(dict.fromkeys(paths or ()))
    return [*_agents_files(tree, named), *_own_entries(tree, named)]


def _agents_files(tree: FileTree, paths: Sequence[str]) -> Iterator[Json]:
    below: dict[str, list[str]] = {"": list(paths)}
    for path in paths:
        folder = "" if path == "." else path
        while folder:
            below.setdefault(f"{folder}/", []).append(path)
            folder = folder.rpartition("/")[0]
    for folder in sorted(below, key=lambda name: (-name.count("/"), name)):
        source = folder + AGENTS_FILE
        text, problem = _read(tree, source)
        if text.strip() or problem:
            yield _json(source, 1, [folder] if folder else [], below[folder], text, problem)


def _own_entries(tree: FileTree, paths: Sequence[str]) -> Iterator[Json]:
    text, problem = _read(tree, INSTRUCTIONS_FILE)
    if problem:
        yield _json(INSTRUCTIONS_FILE, 1, [], paths, "", problem)
    for entry in _entries(text):
        body = "\n".join(entry.lines)
        files = _in_scope(tree, entry.scope, paths) if entry.scope else paths
        if body.strip() and (files or not entry.scope):
            yield _json(INSTRUCTIONS_FILE, entry.line, entry.scope, files, body)


def _entries(text: str) -> list[_Entry]:
    """One for each heading. It has the scope of the heading above it, unless it gives its own."""
    entries, fence = [_Entry(1, 0)], ""
    for number, line in enumerate(text.split("\n"), 1):
        marks = _FENCE.match(line)
        if fence:
            fence = "" if marks and marks[1].startswith(fence) else fence
        elif marks:
            fence = marks[1]
        elif heading := _HEADING.match(line):
            level = len(heading[1])
            above = next(entry for entry in reversed(entries) if entry.level < level)
            entries.append(_Entry(number, level, above.scope if above.level else ()))
        elif scope := _SCOPE.match(line):
            last, found = entries[-1], _PATTERN.findall(scope[1])
            # Text that comes before the line keeps the scope that it had.
            if any(each.strip() and not _HEADING.match(each) for each in last.lines):
                entries.append(_Entry(number, last.level))
            entries[-1].scope = tuple((quoted or bare).removeprefix("./") for quoted, bare in found)
            continue
        entries[-1].lines.append(line)
    return entries


def _in_scope(tree: FileTree, scope: Sequence[str], paths: Sequence[str]) -> list[str]:
    """A folder is in scope if any of its files is."""
    spec = patterns(scope)

    def meant(path: str) -> list[str]:
        if not os.path.isdir(tree.file(path)):
            return [path]
        return [f"{path}/", *(each for each in tree.paths if is_within(each, [path]))]

    return [path for path in paths if any(map(spec.match_file, meant(path)))]


def _read(tree: FileTree, path: str) -> tuple[str, str]:
    """The text, or why there is none. Also of a file that git ignores."""
    if not tree.exists(path) or path in tree.listing.elsewhere:
        return "", ""
    if not (tree.is_buffer(path) or tree.is_inside(path)):
        return "", "It is not a file inside the workspace, so it was not read."
    text = tree.text(path)
    if text is None:
        return "", f"It could not be read: {tree.problem(path) or 'it is being changed'}."
    return text.content, ""


def _json(
    source: str, line: int, scope: Sequence[str], files: Sequence[str], text: str, problem: str = ""
) -> Json:
    text = text.strip()
    if len(text) > _MAX_CHARACTERS:
        problem = f"Only its first {_MAX_CHARACTERS:,} characters are here."
    return {
        "subjectId": source,
        "line": line,
        "appliesTo": list(scope),
        "files": list(files),
        "text": text[:_MAX_CHARACTERS],
        "freshness": "live",
        **({"problem": problem} if problem else {}),
    }


def _instructions(snapshot: Snapshot, asked: ReefInstructions) -> Json:
    found = instructions_for(snapshot.tree, workspace_paths(snapshot, asked.files))
    return asked.page("instructions", found, dict)


REEF_INSTRUCTIONS = SnapshotTool(
    "reef_instructions",
    "The team's instructions for these files: AGENTS.md files, nearest first, and the entries "
    "of .reef/instructions.md that apply.",
    ReefInstructions,
    masked(_instructions),
)
