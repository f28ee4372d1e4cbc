"""A plain LSP client, talking to a real `reef wrap` process."""

import json
import sys
from pathlib import Path

from tests.lsp.peer import Peer, span

PUPPET = sys.executable, str(Path(__file__).with_name("puppet.py"))
ABLE = {"textDocumentSync": 2, "codeActionProvider": True}
PULLING = {"textDocument": {"diagnostic": {}}}
_CAPABILITIES = {
    "workspace": {
        "applyEdit": True,
        "diagnostics": {"refreshSupport": True},
        "workspaceEdit": {"documentChanges": True},
    },
    "textDocument": {
        "publishDiagnostics": {"tagSupport": {"valueSet": [1, 2]}},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}},
    },
}
_LANGUAGES = {".py": "python", ".ts": "typescript", ".js": "javascript", ".go": "go", ".c": "c"}


def flag(text, word, code="X1", **more):
    """A diagnostic on the first `word` in an ASCII text."""
    *above, before = text[: text.index(word)].split("\n")
    where = span(len(above), len(before), len(above), len(before) + len(word))
    return {"range": where, "code": code, "message": f"{word} is bad", "severity": 2} | more


def edited(text, edits):
    lines = text.splitlines(keepends=True)

    def index(edit, end):
        at = edit["range"][end]
        return len("".join(lines[: at["line"]])) + at["character"]

    for edit in sorted(edits, key=lambda edit: index(edit, "start"), reverse=True):
        text = text[: index(edit, "start")] + edit["newText"] + text[index(edit, "end") :]
    return text


def edits_in(edit):
    own = [change["edits"] for change in edit.get("documentChanges", ())]
    return [each for edits in [*own, *edit.get("changes", {}).values()] for each in edits]


class Editor(Peer):
    def __init__(self, project, *arguments):
        super().__init__(project.root, project.env, arguments=["wrap", *arguments])

    def start(self, more=None, **params):
        capabilities = _CAPABILITIES | (more or {})
        capabilities["textDocument"] = _CAPABILITIES["textDocument"] | capabilities["textDocument"]
        return self.initialize(capabilities=capabilities, rootUri=self.root.as_uri(), **params)

    def open(self, path, text=None):
        self.versions[path] = 1
        text = (self.root / path).read_bytes().decode() if text is None else text
        language = _LANGUAGES.get(Path(path).suffix, "text")
        item = {"uri": self.uri(path), "languageId": language, "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": item})

    def showing(self, path):
        last = self.published.get(self.root / path)
        return last and last["diagnostics"]

    def shows(self, path, *codes):
        """Wait for exactly these diagnostics, less hints."""

        def arrived():
            found = self.showing(path)
            kept = [d for d in found or () if d.get("severity") != 4]
            fits = sorted(str(d.get("code")) for d in kept) == sorted(codes)
            return found is not None and fits and [kept]

        return self.until(arrived)[0]

    def pull(self, path, **more):
        params = {"textDocument": {"uri": self.uri(path)}} | more
        return self.request("textDocument/diagnostic", params)

    def titles(self, path, line):
        return [action["title"] for action in self.actions(path, line) or ()]

    def ack(self, path, line, reason="Reviewed"):
        return self.run(self.action(path, line, "Acknowledge"), reason)

    # With the puppet for a server.

    def have_sent(self, method, params, **more):
        self.request("puppet/send", {"method": method, "params": params} | more)

    def have_answered(self, method, result, before=()):
        self.request("puppet/answer", {"method": method, "result": result, "before": before})

    def push(self, path, *diagnostics, **more):
        """What the editor gets for it, and not what Reef may send before or after."""
        params = {"uri": self.uri(path), "diagnostics": diagnostics, "serial": next(self._ids)}
        self.have_sent("textDocument/publishDiagnostics", params | more)

        def own():
            pushed = self.sent("textDocument/publishDiagnostics")
            return [each for each in pushed if each.get("serial") == params["serial"]]

        return self.until(own)[0]["diagnostics"]

    def heard(self, method):
        bodies = map(json.loads, self.request("puppet/heard")["bodies"])
        return [message["params"] for message in bodies if message.get("method") == method]

    def _receive(self, message):
        if message.get("method") == "workspace/configuration":
            nothing = [None] * len(message["params"]["items"])
            self.send(
                json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": nothing}).encode()
            )
        else:
            super()._receive(message)
