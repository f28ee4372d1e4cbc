"""Small logs, and a folder to read them against."""

import json
from pathlib import Path

from reef_lsp.analyzers.sarif.reader import read_log
from reef_lsp.files.listing import list_files
from reef_lsp.files.tree import FileTree

RECORDED = Path(__file__).parents[3] / "fixtures" / "sarif"


def location(uri, region=None, base=None, **physical):
    physical["artifactLocation"] = {"uri": uri} | ({"uriBaseId": base} if base else {})
    return {"physicalLocation": physical | ({"region": region} if region else {})}


def region(line, column=None, end_column=None, snippet=None, **more):
    given = {"startLine": line, "startColumn": column, "endColumn": end_column}
    given["snippet"] = snippet and {"text": snippet}
    return {key: value for key, value in given.items() if value is not None} | more


def result(uri=None, where=None, **fields):
    locations = {"locations": [location(uri, where)]} if uri else {}
    return {"ruleId": "R1", "message": {"text": "Look here."}} | locations | fields


def run(*results, tool="Scanner", rules=(), **fields):
    driver = {"name": tool, "rules": list(rules)}
    return {"tool": {"driver": driver}, "results": list(results)} | fields


def log(*runs):
    return json.dumps({"version": "2.1.0", "runs": runs}, indent=1).encode()


class Folder:
    def __init__(self, root):
        self.root = root.resolve()

    def write(self, path, content="pass\n"):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def tree(self):
        return FileTree(self.root, list_files(self.root))

    def read_bytes(self, data, **options):
        return read_log(data, self.tree(), name="scan.sarif", **options)

    def read(self, one_run, **options):
        (imported,) = self.read_bytes(log(one_run), **options)
        return imported

    def report(self, one_result, **run_fields):
        (report,) = self.read(run(one_result, **run_fields)).reports
        return report

    def flagged(self, report):
        text, span = self.tree().text(report.path), report.span
        start, end = (
            text.byte_at(span.line, span.column),
            text.byte_at(span.end_line, span.end_column),
        )
        return text.utf8[start:end].decode()
