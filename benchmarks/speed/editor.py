"""Just enough of an editor to time a language server."""

import json
import os
import queue
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

Message = dict[str, Any]
_PATIENCE = 300


class Editor:
    def __init__(
        self, command: Sequence[str | Path], root: Path, options: Mapping[str, Any] | None = None
    ) -> None:
        pipe = subprocess.PIPE
        self._server = subprocess.Popen(
            command, cwd=root, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        self._inbox: queue.Queue[tuple[float, Message]] = queue.Queue()
        self._version = self._requests = 0
        self._uri = self._text = ""
        threading.Thread(target=self._listen, daemon=True).start()
        start = {"processId": os.getpid(), "rootUri": root.as_uri(), "capabilities": {}}
        number = self.ask("initialize", start | {"initializationOptions": options})
        answer = self.until(lambda message: message.get("id") == number)[1]["result"]
        sync = answer["capabilities"].get("textDocumentSync")
        self._is_incremental = (sync.get("change") if isinstance(sync, dict) else sync) == 2
        self._send({"method": "initialized", "params": {}})

    def ask(self, method: str, params: object) -> int:
        self._requests += 1
        self._send({"id": self._requests, "method": method, "params": params})
        return self._requests

    def until(self, is_it: Callable[[Message], object]) -> tuple[float, Message]:
        """The next such message, and when it arrived."""
        while True:
            arrived, message = self._inbox.get(timeout=_PATIENCE)
            if "method" in message and "id" in message:
                self._send({"id": message["id"], "result": None})
            elif is_it(message):
                return arrived, message

    def diagnostics(self, are_they: Callable[[list[Message]], object]) -> tuple[float, Any]:
        def is_it(message: Message) -> object:
            is_mine = message.get("method") == "textDocument/publishDiagnostics"
            is_mine = is_mine and message["params"]["uri"] == self._uri
            return is_mine and are_they(message["params"]["diagnostics"])

        arrived, message = self.until(is_it)
        return arrived, message["params"]["diagnostics"]

    def open(self, file: Path) -> None:
        self._uri, self._text = file.as_uri(), file.read_text(encoding="utf-8")
        document = {"uri": self._uri, "languageId": "python", "version": 0, "text": self._text}
        self._send({"method": "textDocument/didOpen", "params": {"textDocument": document}})

    def insert(self, line: int, column: int, typed: str, *, over: int = 0) -> None:
        lines = self._text.split("\n")
        lines[line] = lines[line][:column] + typed + lines[line][column + over :]
        self._text, self._version = "\n".join(lines), self._version + 1
        start, end = ({"line": line, "character": at} for at in (column, column + over))
        change = {"range": {"start": start, "end": end}, "text": typed}
        params = {
            "textDocument": {"uri": self._uri, "version": self._version},
            "contentChanges": [change if self._is_incremental else {"text": self._text}],
        }
        self._send({"method": "textDocument/didChange", "params": params})

    def save(self, file: Path) -> None:
        file.write_text(self._text, encoding="utf-8")
        self._send(
            {"method": "textDocument/didSave", "params": {"textDocument": {"uri": self._uri}}}
        )

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self._server.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> float:
        status = Path(f"/proc/{self._server.pid}/status").read_text()
        return int(status.partition("VmRSS:")[2].split()[0]) / 1024

    def settle(self, seconds: float = 1.0) -> None:
        """Wait until the server has been all but idle for a while."""
        before = -1.0
        while (now := self.cpu_seconds()) - before > 0.03:
            before = now
            time.sleep(seconds)

    def close(self) -> None:
        self._server.kill()
        self._server.wait()

    def _send(self, message: Message) -> None:
        assert self._server.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._server.stdin.flush()

    def _listen(self) -> None:
        stream, length = self._server.stdout, 0
        assert stream
        for line in iter(stream.readline, b""):
            if line.lower().startswith(b"content-length:"):
                length = int(line.split()[1])
            elif not line.strip():
                body = stream.read(length)
                self._inbox.put((time.perf_counter(), json.loads(body)))
