"""How many acks survive a real formatter, and whether any then covers the wrong finding."""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from corpora import CORPORA, Corpus

from reef_lsp.anchors.document import open_document
from reef_lsp.engine.sources.importing import SarifFile
from reef_lsp.engine.workspace import Workspace
from reef_lsp.files.text import Text
from reef_lsp.model.ack import Scope
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Span

_WORD = re.compile(r"(?<![\w\\$])[A-Za-z_]\w{2,}")
_MAX_BYTES = 60_000


class Planted(NamedTuple):
    """A finding on the n-th occurrence of a word, which owes nothing to Reef's view of the file."""

    path: str
    word: str
    occurrence: int


@dataclass
class Version:
    texts: dict[str, Text]
    words: dict[str, dict[str, list[Span]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for path, text in self.texts.items():
            spans = self.words[path] = defaultdict(list)
            for number, line in enumerate(text.lines, 1):
                for word in _WORD.finditer(line):
                    spans[word[0]].append(Span(number, word.start() + 1, number, word.end() + 1))

    def span(self, finding: Planted) -> Span:
        return self.words[finding.path][finding.word][finding.occurrence]


def versions(corpus: Corpus, cache: Path, count: int, seed: int) -> tuple[Version, Version]:
    """A seeded sample of the files that the formatter changes, before and after."""
    files = [file for file in corpus.files(cache) if 500 < file.stat().st_size < _MAX_BYTES]
    before, after = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for index, file in enumerate(random.Random(seed).sample(files, min(count, len(files)))):
            name, content = f"f{index}_{file.name}", Text.decode(file.read_bytes()).content
            before[name] = Text(corpus.prepare(content) if corpus.prepare else content)
            Path(folder, name).write_bytes(before[name].utf8)
        corpus.format(cache, [Path(folder, name) for name in before])
        for name, text in before.items():
            formatted = Text.decode(Path(folder, name).read_bytes())
            if formatted.content != text.content:
                after[name] = formatted
    return Version({name: before[name] for name in after}), Version(after)


def plant(before: Version, after: Version, per_file: int, seed: int) -> list[Planted]:
    """Only on words that occur as often after as before, so that the n-th is the same one."""
    rng, planted = random.Random(seed), []
    for path, words in before.words.items():
        places = [
            Planted(path, word, index)
            for word, spans in words.items()
            if len(spans) == len(after.words[path].get(word, ()))
            for index in range(len(spans))
        ]
        planted += rng.sample(places, min(per_file, len(places) // 4))
    return planted


def changed_anchors(before: Version, after: Version, findings: list[Planted]) -> dict[Planted, str]:
    """The findings whose anchor differs in any field, and the first field that does."""
    old = {path: open_document(path, text) for path, text in before.texts.items()}
    new = {path: open_document(path, text) for path, text in after.texts.items()}
    changed = {}
    for finding in findings:
        was = old[finding.path].site(before.span(finding)).anchor
        now = new[finding.path].site(after.span(finding)).anchor
        for name in ("code", "token", "symbol", "context", "body", "siblings", "block"):
            if getattr(was, name) != getattr(now, name):
                changed[finding] = name
                break
    return changed


def ingest(
    workspace: Workspace, version: Version, planted: list[Planted]
) -> dict[Planted, Finding]:
    for path, text in version.texts.items():
        (workspace.root / path).write_bytes(text.utf8)
    results = [_result(index, one.path, version.span(one)) for index, one in enumerate(planted)]
    run = {"tool": {"driver": {"name": "planted"}}, "columnKind": "unicodeCodePoints"}
    log = {"version": "2.1.0", "runs": [run | {"results": results}]}
    workspace.ingest([SarifFile("planted.sarif", json.dumps(log).encode())])
    return {planted[int(one.report.message)]: one for one in workspace.snapshot().view().findings}


def _result(index: int, path: str, span: Span) -> dict[str, object]:
    region = {"startLine": span.line, "startColumn": span.column, "endColumn": span.end_column}
    location = {"physicalLocation": {"artifactLocation": {"uri": path}, "region": region}}
    # One rule for all, so that any two equal pieces of code are rivals. Acks ignore the message.
    return {"ruleId": "word", "message": {"text": str(index)}, "locations": [location]}


def through_reef(
    before: Version, after: Version, findings: list[Planted], acked: set[Planted], scope: str
) -> set[Planted]:
    """The findings that are suppressed after formatting, in a store that never saw the old text."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project")
        subprocess.run(["git", "init", "--quiet", root], check=True)
        with (root / ".git/config").open("a") as config:
            config.write("[user]\nname = Benchmark\nemail = benchmark@example.com\n")
        os.environ["REEF_HOME"] = str(Path(folder, "author"))
        workspace = Workspace(root)
        listed = ingest(workspace, before, findings)
        workspace.ack([listed[one].id for one in sorted(acked)], "reviewed", scope=Scope(scope))
        os.environ["REEF_HOME"] = str(Path(folder, "reader"))
        listed = ingest(Workspace(root), after, findings)
    return {finding for finding in findings if listed[finding].status == "suppressed"}


def explain(before: Version, after: Version, changed: dict[Planted, str], limit: int) -> None:
    print("   ", dict(Counter(changed.values())))
    ordered = sorted(changed.items(), key=lambda item: item[1] not in ("code", "token", "symbol"))
    for finding, name in ordered[:limit]:
        print(f"    {finding.path}:{before.span(finding).line} {finding.word}: {name} differs")
        for version in (before, after):
            print(
                "      ", version.texts[finding.path].line(version.span(finding).line)[:150].strip()
            )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run only the corpora whose names start so")
    parser.add_argument("--files", type=int, default=60, help="how many to sample of each corpus")
    parser.add_argument("--findings", type=int, default=40, help="at most, in each file")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scope", choices=("statement", "function"), default="statement")
    parser.add_argument("--min-kept", type=float, default=0.99)
    parser.add_argument("--anchors-only", action="store_true", help="compare anchors; ack nothing")
    parser.add_argument(
        "--explain", type=int, default=0, metavar="N", help="show N changed anchors"
    )
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/reef-formatters")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    cache = options.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    print("| Corpus | Files | Findings | Anchor unchanged | Acks kept | Hidden |")
    print("|---|--:|--:|--:|--:|--:|")
    passed = True
    for corpus in CORPORA:
        if not corpus.name.startswith(tuple(options.names or [""])):
            continue
        before, after = versions(corpus, cache, options.files, options.seed)
        findings = plant(before, after, options.findings, options.seed)
        if not findings:
            print(f"error: {corpus.formatter[0]} changed no file of {corpus.name}", file=sys.stderr)
            return 2
        changed = changed_anchors(before, after, findings)
        cells = [corpus.name, len(before.texts), len(findings)]
        cells.append(f"{1 - len(changed) / len(findings):.1%}")
        if not options.anchors_only:
            acked = set(random.Random(options.seed).sample(findings, len(findings) // 2))
            suppressed = through_reef(before, after, findings, acked, options.scope)
            kept, hidden = len(suppressed & acked) / len(acked), len(suppressed - acked)
            passed &= kept >= options.min_kept and not hidden
            cells += [f"{kept:.1%}", hidden]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        if options.explain and changed:
            explain(before, after, changed, options.explain)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
