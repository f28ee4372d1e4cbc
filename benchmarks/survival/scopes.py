"""Acks of scope `flow`, made and checked by the engine that `reef ack` and `reef ingest` call."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tools import BenchError, Files, Finding, run, write

from reef_lsp.analyzers.definition import shipped
from reef_lsp.analyzers.rule_ids import is_in
from reef_lsp.engine.sources.importing import SarifFile
from reef_lsp.engine.workspace import Workspace
from reef_lsp.model import finding as reef
from reef_lsp.model.ack import Scope


def is_about_a_value(finding: Finding) -> bool:
    """Whether Reef gives its acks scope `flow` by default."""
    return is_in(shipped()["ruff"].rules.security, finding.rule)


class Acks:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._workspace = Workspace(root)
        self._files: Files = {}

    def after(
        self, before: Files, after: Files, pairs: Sequence[tuple[Finding, Finding]]
    ) -> list[reef.Finding]:
        """Acks the first of each pair, edits the files, and gives what Reef says of the second."""
        if not pairs:
            return []
        self.ack(before, [one for one, _ in pairs])
        return self.ingest(after, [one for _, one in pairs])

    def ack(self, files: Files, findings: list[Finding]) -> None:
        """In place of the acks that there were."""
        shutil.rmtree(self._root / ".reef/acks", ignore_errors=True)
        found = self.ingest(files, findings)
        self._workspace.ack([one.id for one in found], "reviewed", scope=Scope.FLOW)

    def ingest(self, files: Files, findings: list[Finding]) -> list[reef.Finding]:
        for path in self._files.keys() - files.keys():
            (self._root / path).unlink()
        write(dict(files.items() - self._files.items()), self._root)
        self._files = files
        log = {"tool": {"driver": {"name": "ruff"}}, "columnKind": "unicodeCodePoints"}
        log = {"version": "2.1.0", "runs": [log | {"results": list(map(_result, findings))}]}
        self._workspace.ingest([SarifFile("ruff.sarif", json.dumps(log).encode())], ["."])
        listed = {
            (report.code, report.path, report.span.line, report.span.column): one
            for one in self._workspace.snapshot().view().findings
            if (report := one.report).span
        }
        if listed.keys() != {one.address for one in findings}:
            raise BenchError("Reef does not list the findings that it was given")
        return [listed[one.address] for one in findings]


@contextmanager
def scratch_acks() -> Iterator[Acks]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project").resolve()
        os.environ["REEF_HOME"] = str(Path(folder, "home"))
        run(["git", "init", "--quiet", str(root)], Path(folder))
        run(["git", "config", "user.name", "Benchmark"], root)
        run(["git", "config", "user.email", "benchmark@example.invalid"], root)
        yield Acks(root)


def _result(finding: Finding) -> dict[str, object]:
    ends = ("startLine", "startColumn", "endLine", "endColumn")
    place = {
        "artifactLocation": {"uri": finding.path},
        "region": dict(zip(ends, finding[1:5], strict=True)),
    }
    return {
        "ruleId": finding.rule,
        "message": {"text": finding.rule},
        "locations": [{"physicalLocation": place}],
    }
