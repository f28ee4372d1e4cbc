"""The editor's side of LSP's notebook sync."""

import json

from tests.lsp.peer import span


def saved(*sources, in_lines=True):
    """A notebook as Jupyter writes it. A source that starts with `#` is Markdown."""
    output = {"output_type": "display_data", "metadata": {"source": "x"}, "data": {}}
    code = {"cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": [output]}
    cells = [
        ({"cell_type": "markdown", "metadata": {}} if source.startswith("#") else code)
        | {"source": source.splitlines(keepends=True) if in_lines else source}
        for source in sources
    ]
    return json.dumps(
        {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1
    )


class OpenNotebook:
    def __init__(self, editor, path, *sources):
        self._editor = editor
        self._own = {"uri": editor.uri(path), "version": 1}
        self._versions = {}
        cells, texts = zip(*map(self._new_cell, sources), strict=True)
        self.cells = [text["uri"] for text in texts]
        notebook = self._own | {"notebookType": "jupyter-notebook", "cells": cells}
        params = {"notebookDocument": notebook, "cellTextDocuments": texts}
        editor.notify("notebookDocument/didOpen", params)

    def type(self, uri, text, where=None):
        self._versions[uri] += 1
        document = {"uri": uri, "version": self._versions[uri]}
        changes = [{"text": text, "range": where or span(0, 0, 99, 0)}]
        self._change({"textContent": [{"document": document, "changes": changes}]})

    def insert(self, index, source):
        cell, text = self._new_cell(source)
        array = {"start": index, "deleteCount": 0, "cells": [cell]}
        self._change({"structure": {"array": array, "didOpen": [text]}})
        self.cells.insert(index, text["uri"])
        return text["uri"]

    def delete(self, uri):
        array = {"start": self.cells.index(uri), "deleteCount": 1}
        self._change({"structure": {"array": array, "didClose": [{"uri": uri}]}})
        self.cells.remove(uri)

    def about(self, method):
        cells = [{"uri": uri} for uri in self.cells]
        params = {"notebookDocument": self._own, "cellTextDocuments": cells}
        self._editor.notify(f"notebookDocument/{method}", params)

    def shows(self, uri, *codes):
        """Wait for exactly these diagnostics, less hints."""

        def arrived():
            own = [
                p for p in self._editor.sent("textDocument/publishDiagnostics") if p["uri"] == uri
            ]
            found = [d for d in own[-1]["diagnostics"] if d["severity"] != 4] if own else None
            return found is not None and [d["code"] for d in found] == list(codes) and [found]

        return self._editor.until(arrived)[0]

    def _new_cell(self, source):
        uri = (
            f"{self._own['uri'].replace('file://', 'vscode-notebook-cell:')}#W{len(self._versions)}"
        )
        self._versions[uri] = 1
        kind, language = (1, "markdown") if source.startswith("#") else (2, "python")
        text = {"uri": uri, "languageId": language, "version": 1, "text": source}
        return {"kind": kind, "document": uri}, text

    def _change(self, cells):
        self._own = self._own | {"version": self._own["version"] + 1}
        params = {"notebookDocument": self._own, "change": {"cells": cells}}
        self._editor.notify("notebookDocument/didChange", params)
