"""What is done in an editor: keystrokes, acks, queries, and a long day of edits."""

import json
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from editor import Editor, Message
from terminal import REEF, RUFF, Project

_KEYSTROKES = 60
_PAUSE = 0.15  # seconds between keystrokes
_ACKS = 9
_ACK_PAUSE = 0.5
_EDITS_A_SAVE = 100
_INDENT = " " * 8


@contextmanager
def reef_server(project: Project) -> Iterator[Editor]:
    """From an empty store, so that its memory is taken after a first run."""
    project.use(empty=True)
    with closing(Editor([REEF, "lsp"], project.root)) as editor:
        editor.open(project.edited)
        editor.diagnostics(len)
        editor.settle(2)
        yield editor


def keystrokes(project: Project, editor: Editor) -> list[float]:
    """Types an undefined name in the middle of the file, until each diagnostic spells it."""
    line, name, waits = _middle_of(project.edited), "typed_", []
    editor.insert(line, 0, f"{_INDENT}print({name})\n")
    _until_named(editor, name)
    for _ in range(_KEYSTROKES):
        time.sleep(_PAUSE)
        started = time.perf_counter()
        editor.insert(line, len(f"{_INDENT}print({name}"), "x")
        name += "x"
        waits.append(_until_named(editor, name) - started)
    return waits


def edits(editor: Editor, file: Path, count: int) -> Iterator[int]:
    """Each gives a text that was never there before. Yields their number at each save."""
    line = _middle_of(file)
    editor.open(file)
    editor.insert(line, 0, f"{_INDENT}print(typed_00000)\n")
    for number in range(1, count + 1):
        editor.insert(line, len(f"{_INDENT}print(typed_"), f"{number:05}", over=5)
        _until_named(editor, f"typed_{number:05}")
        if number % _EDITS_A_SAVE == 0:
            editor.save(file)
            yield number


@contextmanager
def rival(project: Project, command: list[str | Path]) -> Iterator[Editor]:
    with closing(Editor(command, project.root)) as editor:
        editor.open(project.edited)
        yield editor


def efm_command(folder: Path) -> list[str | Path]:
    tool = {
        "lint-command": f"{RUFF} check --output-format concise --stdin-filename ${{INPUT}} -",
        "lint-stdin": True,
        "lint-formats": ["%f:%l:%c: %m"],
    }
    settings = folder / "efm.yaml"
    settings.write_text(json.dumps({"version": 2, "languages": {"python": [tool]}}))
    return ["efm-langserver", "-c", settings]


def acks(editor: Editor, scope: str) -> list[float]:
    """Of the file's last findings, until each is off the screen."""
    editor.insert(0, 0, "\n")
    _, shown = editor.diagnostics(lambda ds: len(ds) > _ACKS)
    waits = []
    for id_ in map(_finding_id, shown[-_ACKS:]):
        time.sleep(_ACK_PAUSE)
        started = time.perf_counter()
        command = {"command": "reef.ack", "arguments": [id_, "Fine", {"scope": scope}]}
        editor.ask("workspace/executeCommand", command)
        arrived, _ = editor.diagnostics(lambda ds, gone=id_: gone not in map(_finding_id, ds))
        waits.append(arrived - started)
    return waits


def query(editor: Editor, name: str, arguments: Message) -> float:
    started = time.perf_counter()
    number = editor.ask("reef/tool", {"name": name, "arguments": arguments})
    arrived, answer = editor.until(lambda message: message.get("id") == number)
    if "error" in answer:
        raise SystemExit(f"{name} failed: {answer['error']}")
    return arrived - started


def _middle_of(file: Path) -> int:
    lines = file.read_text(encoding="utf-8").split("\n")
    return next(
        n for n in range(len(lines) // 2, len(lines)) if lines[n].startswith(f"{_INDENT}if")
    )


def _until_named(editor: Editor, name: str) -> float:
    return editor.diagnostics(lambda ds: any(f"`{name}`" in d["message"] for d in ds))[0]


def _finding_id(diagnostic: Message) -> str:
    return str(diagnostic["data"]["findingId"])
