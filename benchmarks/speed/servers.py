"""What is measured in an editor: keystrokes, acks, queries, memory and idleness."""

import json
import statistics
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from editor import Editor, Message
from terminal import REEF, RUFF, Project

_KEYSTROKES = 60
_PAUSE = 0.15  # seconds between keystrokes
_IDLE = 40  # seconds, which takes in the server's slowest timer


@contextmanager
def reef_server(project: Project) -> Iterator[Editor]:
    """From an empty store, so that its memory is taken after a first run."""
    project.use(empty=True)
    with closing(Editor([REEF, "lsp"], project.root)) as editor:
        editor.open(project.edited)
        editor.diagnostics(len)
        editor.settle(2)
        yield editor


def keystrokes(project: Project, editor: Editor, count: int = _KEYSTROKES) -> list[float]:
    """Types an undefined name in the middle of the file, until each diagnostic spells it."""
    lines = project.edited.read_text(encoding="utf-8").split("\n")
    line = next(
        n for n in range(len(lines) // 2, len(lines)) if lines[n].startswith(" " * 8 + "if")
    )
    name, waits = "typed_", []
    editor.insert(line, 0, f"        print({name})\n")
    for stroke in range(count + 1):
        started = time.perf_counter()
        if stroke:
            editor.insert(line, len(f"        print({name}"), "x")
            name += "x"
        quoted = f"`{name}`"
        arrived, _ = editor.diagnostics(lambda ds, q=quoted: any(q in d["message"] for d in ds))
        waits.append(arrived - started)
        time.sleep(_PAUSE)
    return waits[1:]


def rival(project: Project, command: list[str | Path], count: int = _KEYSTROKES) -> float:
    with closing(Editor(command, project.root)) as editor:
        editor.open(project.edited)
        return statistics.median(keystrokes(project, editor, count))


def efm_command(folder: Path) -> list[str | Path]:
    tool = {
        "lint-command": f"{RUFF} check --output-format concise --stdin-filename ${{INPUT}} -",
        "lint-stdin": True,
        "lint-formats": ["%f:%l:%c: %m"],
    }
    settings = folder / "efm.yaml"
    settings.write_text(json.dumps({"version": 2, "languages": {"python": [tool]}}))
    return ["efm-langserver", "-c", settings]


def quick_fixes(editor: Editor, count: int = 9) -> list[float]:
    editor.insert(0, 0, "\n")
    _, shown = editor.diagnostics(lambda ds: len(ds) > count)
    waits = []
    for id_ in [diagnostic["data"]["findingId"] for diagnostic in shown[-count:]]:
        editor.settle()
        started = time.perf_counter()
        editor.ask("workspace/executeCommand", {"command": "reef.ack", "arguments": [id_, "Fine"]})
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


def idle_share(editor: Editor) -> float:
    editor.settle()
    before = editor.cpu_seconds()
    time.sleep(_IDLE)
    return (editor.cpu_seconds() - before) / _IDLE


def _finding_id(diagnostic: Message) -> str:
    return str(diagnostic["data"]["findingId"])
