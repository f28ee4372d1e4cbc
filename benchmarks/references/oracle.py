"""References as a type checker's language server gives them."""

import json
import re
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlparse

SERVERS = {"pyright": "pyright-langserver", "tsc": "typescript-language-server"}
_LANGUAGES = {".py": "python", ".ts": "typescript", ".tsx": "typescriptreact"}
_RENAMED = re.compile(r"\w+\s+as\s+(\w+)")

Place = tuple[str, int, int]  # path, line and column, from 1


class Oracle:
    def __init__(self, name: str, root: Path) -> None:
        self._root, self._count, self._open = root, 0, set()
        self._process = subprocess.Popen(
            [SERVERS[name], "--stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=root
        )
        folders = [{"uri": root.as_uri(), "name": root.name}]
        # tsserver's quick twin, which answers while the project loads, sees only the open files.
        options = {
            "tsserver": {"useSyntaxServer": "never"},
            "disableAutomaticTypingAcquisition": True,
        }
        self._ask(
            "initialize",
            processId=None,
            rootUri=root.as_uri(),
            workspaceFolders=folders,
            capabilities={},
            initializationOptions=options,
        )
        self._send(method="initialized", params={})

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()

    def references(self, places: list[Place]) -> set[Place]:
        """Pyright stops at `import a as b`, and tsc at CommonJS's `{a}`: they are asked again."""
        found: set[Place] = set()
        for place in (pending := list(places)):
            for path, line, column in self._references(*place) - found:
                found.add((path, line, column))
                text = (self._root / path).read_text().split("\n")[line - 1]
                renamed = path.endswith(".py") and _RENAMED.match(text, column - 1)
                if renamed and not re.match(r"\s*(except|with|case)\b", text):
                    pending.append((path, line, renamed.start(1) + 1))
                elif path.endswith(".js") and re.fullmatch(r"\s*\w+,?", text):
                    pending.append((path, line, column))
        return found

    def _references(self, path: str, line: int, column: int) -> set[Place]:
        file = self._root / path
        if path not in self._open:
            self._open.add(path)
            language = _LANGUAGES.get(file.suffix, "javascript")
            opened = {"uri": file.as_uri(), "languageId": language, "version": 1}
            opened["text"] = file.read_text()
            self._send(method="textDocument/didOpen", params={"textDocument": opened})
        answer = self._ask(
            "textDocument/references",
            textDocument={"uri": file.as_uri()},
            position={"line": line - 1, "character": column - 1},
            context={"includeDeclaration": True},
        )
        return {
            (file.relative_to(self._root).as_posix(), start["line"] + 1, start["character"] + 1)
            for each in answer or ()
            for file, start in [(Path(unquote(urlparse(each["uri"]).path)), each["range"]["start"])]
            if file.is_relative_to(self._root)
        }

    def _send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _ask(self, method: str, **params: object) -> list[dict] | None:
        self._count += 1
        self._send(id=self._count, method=method, params=params)
        while True:
            header = b"".join(iter(self._read_line, b"\r\n"))
            length = int(re.search(rb"Length: (\d+)", header)[1])
            message = json.loads(self._process.stdout.read(length))
            if "method" not in message:
                return message["result"]
            if "id" in message:
                self._send(id=message["id"], result=None)

    def _read_line(self) -> bytes:
        if line := self._process.stdout.readline():
            return line
        raise RuntimeError("the language server has ended")
