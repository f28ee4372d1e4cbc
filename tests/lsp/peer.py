"""A plain LSP client with no Reef code, talking to a real `reef lsp` process."""

import contextlib
import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import unquote_to_bytes

PATIENCE = 90
CAPABILITIES = {
    "window": {"workDoneProgress": True, "showDocument": {"support": True}},
    "workspace": {"workspaceEdit": {"documentChanges": True}, "workspaceFolders": True},
}


def until(condition, explain=lambda: ""):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting\n{explain()}"
        time.sleep(0.02)
    return value


def span(line, character, end_line=None, end_character=None):
    end = (line, character) if end_line is None else (end_line, end_character)
    return {
        "start": {"line": line, "character": character},
        "end": {"line": end[0], "character": end[1]},
    }


class Refused(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]


class Peer:
    def __init__(self, root, env, launcher=(), arguments=("lsp",)):
        self.root = root
        self.received = []
        self.published = {}
        self.versions = {}
        self.agrees = False  # to a question
        self.unsupported = set()
        self.unanswered = set()
        self._ids = itertools.count(1)
        self._responses = {}
        self._lock = threading.Lock()
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [*launcher, sys.executable, "-m", "reef_lsp", *arguments],
            cwd=root,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def initialize(self, folders=None, encoding=None, **params):
        folders = [self.root] if folders is None else folders
        general = {"general": {"positionEncodings": [encoding]}} if encoding else {}
        defaults = {
            "processId": None,
            "rootUri": None,
            "workspaceFolders": [{"uri": f.as_uri(), "name": f.name} for f in folders],
            "capabilities": CAPABILITIES | general,
        }
        self.capabilities = self.request("initialize", defaults | params)["capabilities"]
        self.notify("initialized", {})
        return self

    def close(self):
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
        self._reader.join()
        self.process.stdout.close()
        log = self.log()
        self._log.close()
        assert "Traceback" not in log, log

    def log(self):
        flags = os.O_RDONLY | getattr(os, "O_TEMPORARY", 0)  # or Windows would not share it
        with open(os.open(self._log.name, flags), "rb") as opened:
            return opened.read(1 << 20).decode(errors="replace")

    def send(self, body):
        with self._lock:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()

    def notify(self, method, params=None, **more):
        self.send(
            json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | more).encode()
        )

    def begin(self, method, params=None):
        request_id = next(self._ids)
        self.notify(method, params, id=request_id)
        return request_id

    def answer(self, request_id):
        response = self.until(lambda: self._responses.pop(request_id, None))
        if "error" in response:
            raise Refused(response["error"])
        return response["result"]

    def request(self, method, params=None):
        return self.answer(self.begin(method, params))

    def command(self, name, *arguments):
        return self.request("workspace/executeCommand", {"command": name, "arguments": arguments})

    def run(self, action, *more):
        return self.command(action["command"]["command"], *action["command"]["arguments"], *more)

    def tool(self, name, **arguments):
        return self.request("reef/tool", {"name": name, "arguments": arguments})

    def uri(self, path):
        return path if str(path).startswith(("file:", "vscode-")) else (self.root / path).as_uri()

    def open(self, path, text=None):
        self.versions[path] = 1
        text = (self.root / path).read_bytes().decode() if text is None else text
        item = {"uri": self.uri(path), "languageId": "python", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": item})

    def type(self, path, text, where=None):
        self.versions[path] += 1
        document = {"uri": self.uri(path), "version": self.versions[path]}
        changes = [{"text": text} | ({"range": where} if where else {})]
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def about(self, method, path):
        self.notify(f"textDocument/{method}", {"textDocument": {"uri": self.uri(path)}})

    def actions(self, path, line, only=None):
        context = {"diagnostics": []} | ({"only": only} if only else {})
        params = {"textDocument": {"uri": self.uri(path)}, "range": span(line, 0)}
        return self.request("textDocument/codeAction", params | {"context": context})

    def action(self, path, line, title):
        offered = self.actions(path, line)
        matching = [action for action in offered if action["title"].startswith(title)]
        assert matching, self.transcript()
        return matching[0]

    def hover(self, path, line, character):
        position = {"line": line, "character": character}
        params = {"textDocument": {"uri": self.uri(path)}, "position": position}
        hover = self.request("textDocument/hover", params)
        return hover and hover["contents"]["value"]

    def shows(self, path, *codes, status=None):
        """Wait for exactly these diagnostics, on the latest version if the file is open."""

        def arrived():
            last = self.published.get(self.root / path)
            if last is None or (
                path in self.versions and last.get("version") != self.versions[path]
            ):
                return False
            found = last["diagnostics"]
            statuses = {d["data"]["status"] for d in found if "data" in d}
            fits = statuses <= ({status} if status else {"open", "suppressed"})
            return fits and sorted(d["code"] for d in found) == sorted(codes) and last

        return self.until(arrived)["diagnostics"]

    def sent(self, method):
        return [m["params"] for m in list(self.received) if m.get("method") == method]

    def messages(self, containing):
        shown = (params["message"] for params in self.sent("window/showMessage"))
        return [message for message in shown if containing in message]

    def settles(self, state, **counts):
        def settled():
            status = (self.sent("reef/status") or [{"busy": True}])[-1]
            fits = not status["busy"] and status["state"] == state
            return fits and counts.items() <= status["counts"].items() and status

        return self.until(settled)

    def until(self, condition):
        return until(condition, self.transcript)

    def transcript(self):
        return "\n".join([*map(str, self.received[-12:]), self.log()])

    def _read(self):
        while header := self.process.stdout.readline():
            while self.process.stdout.readline().strip():
                pass
            self._receive(json.loads(self.process.stdout.read(int(header.split(b":")[1]))))

    def _receive(self, message):
        self.received.append(message)
        method = message.get("method")
        if method is None:
            self._responses[message["id"]] = message
        elif method == "textDocument/publishDiagnostics":
            name = os.fsdecode(unquote_to_bytes(message["params"]["uri"].removeprefix("file://")))
            self.published[Path(name.removeprefix("/" * (os.name == "nt")))] = message["params"]
        elif "id" in message and method not in self.unanswered:
            answer = {"result": {"success": True} if method == "window/showDocument" else None}
            if method == "window/showMessageRequest" and self.agrees:
                answer = {"result": message["params"]["actions"][0]}
            if method in self.unsupported:
                answer = {"error": {"code": -32601, "message": "Method not found"}}
            with contextlib.suppress(ValueError, BrokenPipeError):  # the test has hung up
                self.send(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | answer).encode())
