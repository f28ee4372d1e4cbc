"""Does scope `flow` see a value being tainted, and survive harmless edits? See README.md."""

import argparse
import ast
import gc
import random
import re
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import corpus
from scenarios import MUST_KEEP, Context
from scopes import Acks, is_about_a_value, scratch_acks
from source import Definition, Project, render, tag_project
from taints import TAINTS, Sink, Taint
from tools import BenchError, Files, Finding, scan
from truth import Site, locate

_PACKAGES = corpus.DEFAULT + corpus.packages("paramiko:3.0.0:,werkzeug:2.2.3:,celery:5.3.0:")
# The other scenarios rename and move without updating callers and imports, which breaks the code.
_HARMLESS = ("insert-lines", "format-narrow", "format-wide", "tabs", "crlf", "reorder")


class Run:
    def __init__(self, options: argparse.Namespace, acks: Acks) -> None:
        self.options = options
        self.project: Project = tag_project(corpus.load(options.packages, options.cache))
        self.files = render(self.project)
        self.sites = locate(self.project, scan(self.files))
        self.acks = acks

    def sample(self, name: str, items: list, count: int) -> list:
        return random.Random(f"{self.options.seed}:{name}").sample(items, min(len(items), count))

    def holds(
        self, files: Files, pairs: list[tuple[Finding, Finding]]
    ) -> Iterator[tuple[Finding, bool]]:
        """Whether the ack of each pair's first finding holds its second, in the edited files."""
        self.acks.ack(self.files, [one for one, _ in pairs])
        return self.still_hold(files, pairs)

    def still_hold(
        self, files: Files, pairs: list[tuple[Finding, Finding]]
    ) -> Iterator[tuple[Finding, bool]]:
        found = self.acks.ingest(files, [one for _, one in pairs])
        return ((one, now.ack is not None) for (one, _), now in zip(pairs, found, strict=True))

    def tainted(self, kind: str) -> Iterator[tuple[Finding, bool]]:
        """Security findings first. They are few, so other rules' statements make up the number."""
        sites = self.sample(kind, list(filter(Sink.fits, self.sites)), len(self.sites))
        sites.sort(key=lambda site: not is_about_a_value(site.finding))
        seen = set()
        for site in sites:
            node = site.statement.node
            taints = [
                one
                for one in TAINTS[kind](Sink(site, self.files))
                if one.path != site.finding.path
                or one.end <= (node.lineno, 0)
                or one.start[0] > node.end_lineno
            ]
            for taint in self.sample(kind, taints, 1) if node not in seen else ():
                seen.add(node)
                if edited := _apply(self.files, taint, site.finding):
                    yield from self.holds(edited[0], [(site.finding, edited[1])])
            if len(seen) >= self.options.each:
                break

    def edited(self, name: str) -> Iterator[tuple[Finding, bool]]:
        context = Context(random.Random(f"{self.options.seed}:{name}"), [], [], dict)
        project = MUST_KEEP[name](self.project, context)
        files = render(project)
        after = {_identity(site): site.finding for site in locate(project, scan(files))}
        sites = [site for site in self.acked if _identity(site) in after]
        if name == "insert-lines":  # a statement that is put into the flagged code is not harmless
            sites = [site for site in sites if not _flags_a_body(site)]
        return self.still_hold(files, [(site.finding, after[_identity(site)]) for site in sites])

    def renamed(self, kind: type) -> Iterator[tuple[Finding, bool]]:
        """The finding's function or class gets a new name, wherever that stands in its file."""
        count = 0
        for site in self.sample(str(kind), self.sites, len(self.sites)):
            finding, text = site.finding, self.files[site.finding.path]
            scopes = [scope for scope in site.statement.scopes if isinstance(scope, kind)]
            if not scopes or isinstance(site.statement.node, Definition):
                continue
            name = scopes[-1].name
            word = re.compile(rf"\b{name}\b")
            statement = "\n".join(text.split("\n")[site.statement.start : site.statement.stop])
            if _is_unique(name, text) and not word.search(statement):
                files = _renamed(self.files, name, name[:-1] + "Q")
                yield from self.holds(files, [(finding, finding)])
                if (count := count + 1) >= self.options.each:
                    break

    def moved(self) -> Iterator[tuple[Finding, bool]]:
        """Each package moves to another folder, and its files go with it."""
        files = {f"src/{path}": text for path, text in self.files.items()}
        pairs = ((site.finding, f"src/{site.finding.path}") for site in self.acked)
        return self.still_hold(files, [(one, one._replace(path=path)) for one, path in pairs])

    @cached_property
    def acked(self) -> list[Site]:
        """Once, for all edits of the whole tree. Twins too, which Reef has to count off."""
        chosen = {site.twin_key for site in self.sample("acks", self.sites, self.options.acks)}
        sites = [site for site in self.sites if site.twin_key in chosen]
        self.acks.ack(self.files, [site.finding for site in sites])
        return sites


def _identity(site: Site) -> tuple:
    return site.tag, site.finding.rule, site.rank


def _flags_a_body(site: Site) -> bool:
    body = getattr(site.statement.node, "body", None)
    return bool(body) and site.finding.end_line >= body[0].lineno


def _is_unique(name: str, text: str) -> bool:
    """So that every use of the word in this file means the definition."""
    nodes = list(ast.walk(ast.parse(text)))
    uses = [n for n in nodes if name in (getattr(n, "name", None), getattr(n, "arg", None))]
    stores = [n for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store)]
    is_stored = any(name in (getattr(n, "id", None), getattr(n, "attr", None)) for n in stores)
    others = [
        n for n in nodes if getattr(n, "attr", None) == name and ast.unparse(n.value) != "self"
    ]
    return len(uses) == 1 and not (is_stored or others or name.startswith("__"))


def _renamed(files: Files, old: str, new: str) -> Files:
    """In code, and not in strings. The length is the same, so no position changes."""
    renamed = dict(files)
    for path, text in files.items():
        if old in text:
            tokens = re.compile(
                rf"""("{{3}}[\s\S]*?"{{3}}|(?<!f)"[^"\n]*"|(?<!f)'[^'\n]*')|\b{old}\b"""
            )
            renamed[path] = tokens.sub(lambda match: match[1] or new, text)
    return renamed


def _apply(files: Files, taint: Taint, finding: Finding) -> tuple[Files, Finding] | None:
    """None if the edit does not leave valid code."""
    lines = files.get(taint.path, "").encode().split(b"\n")
    (first, start), (last, end) = taint.start, taint.end
    middle = lines[first - 1][:start] + taint.text.encode() + lines[last - 1][end:]
    text = b"\n".join([*lines[: first - 1], middle, *lines[last:]]).decode()
    try:
        ast.parse(text)
    except SyntaxError:
        return None
    is_above = taint.path == finding.path and last <= finding.line
    shift = taint.text.count("\n") - (last - first) if is_above else 0
    moved = finding._replace(line=finding.line + shift, end_line=finding.end_line + shift)
    return files | {taint.path: text}, moved


def _row(name: str, results: Iterator[tuple[Finding, bool]], should_hold: bool) -> tuple[int, int]:
    outcomes = list(results)
    wrong = [finding for finding, holds in outcomes if holds != should_hold]
    places = " ".join(f"{finding.path}:{finding.line}" for finding in wrong[:6])
    print(f"{name:20}{len(outcomes):7}{len(wrong):8}  {places}", flush=True)
    return len(outcomes), len(wrong)


def hides_none(run: Run) -> bool:
    print(f"{'taint':20}{'edits':>7}{'hidden':>8}")
    rows = [_row(kind, run.tainted(kind), False) for kind in TAINTS]
    tainted, hidden = map(sum, zip(*rows, strict=True))
    print(f"{hidden} of {tainted} taints hidden\n")
    return not hidden


def survives(run: Run) -> bool:
    print(f"{'harmless edit':20}{'acks':>7}{'lapsed':>8}")
    rows = [_row(name, run.edited(name), True) for name in _HARMLESS]
    rows.append(_row("move-files", run.moved(), True))
    # These come last, as each makes an ack of its own.
    rows.append(_row("rename-function", run.renamed(ast.FunctionDef), True))
    rows.append(_row("rename-class", run.renamed(ast.ClassDef), True))
    acks, lapsed = map(sum, zip(*rows, strict=True))
    print(f"{acks - lapsed} of {acks} acks kept")
    return lapsed <= acks / 1000


_PARTS = {"taints": hides_none, "harmless": survives}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--packages", type=corpus.packages, default=_PACKAGES, help="name:version:later,...")
    add("--each", type=int, default=6, help="taints and renames of each kind, at most")
    add("--acks", type=int, default=150, help="findings to ack for the edits of the whole tree")
    add("--only", choices=_PARTS)
    add("--seed", type=int, default=1)
    add("--cache", type=Path, default=corpus.default_cache(), help="folder for downloaded wheels")
    gc.set_threshold(200_000)
    try:
        with scratch_acks() as acks:
            run = Run(options := parser.parse_args(), acks)
            passed = [part(run) for name, part in _PARTS.items() if options.only in (None, name)]
            return 0 if all(passed) else 1
    except BenchError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
