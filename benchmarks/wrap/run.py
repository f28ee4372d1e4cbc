"""What `reef wrap` costs: the bare `ruff server` and the wrapped one, measured by turns."""

import json
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

SCRIPTS = Path(sysconfig.get_path("scripts"))
BARE = [str(SCRIPTS / "ruff"), "server"]
WRAPPED = [str(SCRIPTS / "reef"), "wrap", "--", *BARE]
ACKS, STARTS, ROUNDS = 50, 15, 40
FUNCTION = """\
def job_{0}(folder, name):
    # Archive one folder.
    command = f"tar czf {{name}}-{0}.tgz {{folder}}"
    if folder.startswith("/"):
        return subprocess.run(command, shell=True)
    return None


"""
CODE = "import subprocess\n\n\n" + "".join(map(FUNCTION.format, range(ACKS)))
# In this order, as the third moves the lines.
EDITS = {
    "A keystroke in a comment": lambda client: client.insert(4, 8, "x"),
    "A keystroke in the code of an acked function": lambda client: client.insert(8, 15, "x"),
    "A new first line": lambda client: client.insert(0, 0, "\n"),
    "A keystroke in a global that no function uses": lambda client: client.insert(0, 0, "x"),
    "An edit to an import that all 50 use": lambda client: client.insert(ROUNDS, 17, ",a"),
}

Row = tuple[str, list[float], int | None]  # a name, its figures, and the target


class Client:
    def __init__(self, command: list[str], root: Path) -> None:
        started = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            cwd=root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.document = {"uri": (root / "jobs.py").as_uri()}
        self.version = 1
        self.request("initialize", {"rootUri": root.as_uri(), "capabilities": {}})
        self.start_ms = (time.perf_counter() - started) * 1000

    def open(self) -> int:
        """How many diagnostics it shows."""
        self.send("initialized", {})
        item = self.document | {"languageId": "python", "version": 1, "text": CODE}
        self.send("textDocument/didOpen", {"textDocument": item})
        return len(self.until("textDocument/publishDiagnostics")["params"]["diagnostics"])

    def hover(self) -> None:
        position = {"line": 0, "character": 0}
        self.request("textDocument/hover", {"textDocument": self.document, "position": position})

    def insert(self, line: int, character: int, text: str) -> None:
        """Until the diagnostics for the new text arrive."""
        at = {"line": line, "character": character}
        where = {"start": at, "end": at}
        self.version += 1
        document = self.document | {"version": self.version}
        changes = [{"range": where, "text": text}]
        self.send("textDocument/didChange", {"textDocument": document, "contentChanges": changes})
        self.until("textDocument/publishDiagnostics")

    def megabytes(self) -> float:
        top = psutil.Process(self.process.pid)
        return sum(each.memory_info().rss for each in [top, *top.children(recursive=True)]) / 1e6

    def close(self) -> None:
        self.process.communicate()

    def request(self, method: str, params: object) -> None:
        self.send(method, params, id=1)
        self.until(None)

    def send(self, method: str, params: object, **more: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | more).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def until(self, method: str | None) -> dict[str, Any]:
        while True:
            length = int(self.process.stdout.readline().split(b":")[1])
            self.process.stdout.readline()
            message = json.loads(self.process.stdout.read(length))
            if message.get("method") == method:
                return message


def make_project(root: Path, scope: str) -> None:
    root.mkdir()
    (root / "jobs.py").write_text(CODE)
    (root / "ruff.toml").write_text('[lint]\nselect = ["S602"]\n')
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
    ack = ["ack", "--code", "S602", "--scope", scope, "--reason", "The folder is ours"]
    for words in (["check"], ack):
        subprocess.run([SCRIPTS / "reef", *words], cwd=root, capture_output=True, check=False)


def start_times(root: Path) -> list[float]:
    def once(command: list[str]) -> float:
        client = Client(command, root)
        client.close()
        return client.start_ms

    return medians([[once(BARE), once(WRAPPED)] for _ in range(STARTS)])


def timed(clients: list[Client], step: Callable[[Client], None]) -> list[float]:
    """The median wait with each client, and the mean processor time of the last one's wrapper."""

    def once(client: Client) -> float:
        time.sleep(0.03)
        started = time.perf_counter()
        step(client)
        return (time.perf_counter() - started) * 1000

    wrapper = psutil.Process(clients[-1].process.pid)
    before = sum(wrapper.cpu_times()[:2])
    waits = medians([list(map(once, clients)) for _ in range(ROUNDS)])
    return [*waits, (sum(wrapper.cpu_times()[:2]) - before) * 1000 / ROUNDS]


def medians(rounds: list[list[float]]) -> list[float]:
    return list(map(statistics.median, zip(*rounds, strict=True)))


def rows_for(root: Path, scope: str) -> list[Row]:
    clients = [Client(BARE, root), Client(WRAPPED, root)]
    assert [client.open() for client in clients] == [ACKS, 0]
    rows = [
        ("A request and its answer (ms)", timed(clients, Client.hover), 2),
        *((f"{name} (ms)", timed(clients, step), 10) for name, step in EDITS.items()),
        ("Resident memory of all processes (MB)", [c.megabytes() for c in clients], 60),
    ]
    for client in clients:
        client.close()
    return [(f"`{scope}`: {name}", figures, target) for name, figures, target in rows]


def main() -> int:
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["REEF_HOME"] = f"{folder}/home"
        for scope in ("statement", "flow"):
            make_project(root := Path(folder, scope), scope)
            rows += rows_for(root, scope)
        rows.append(("Start, until `initialize` is answered (ms)", start_times(root), None))
    print("| | Bare | Wrapped | More | Target | Reef's processor time |\n|---|---|---|---|---|---|")
    for name, (bare, wrapped, *own), target in rows:
        times = " | ".join(f"{figure:.1f}" for figure in (bare, wrapped, wrapped - bare))
        print(f"| {name} | {times} | {target or ''} | {f'{own[0]:.1f}' if own else ''} |")
    return int(any(target and figures[1] - figures[0] > target for _, figures, target in rows))


if __name__ == "__main__":
    sys.exit(main())
