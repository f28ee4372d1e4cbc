"""Patches to real packages: their maintainers' fixes, the analyzers' own, and seeded lazy ones."""

import ast
import difflib
import json
import random
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from corpus import files_of

from reef_lsp.model.report import Report, Severity, Span
from tests.support.patch_cases import Target

# All but those about layout, prose and annotations, which say little of what code does.
RUFF = ("--select=ALL", "--ignore=D,ANN,COM,Q,E501,W,CPY,TD,FIX,INP,EXE", "--target-version=py310")
OXLINT = ("-D", "correctness", "-D", "suspicious", "-D", "pedantic", "-D", "style", "-D", "perf")
MOST_LINES = 20  # that a release changes in a file; beyond that, it did more than fix
PER_RULE = 3  # files of one package
SEEDED = 60  # statements of one package
ABOUT_DEAD_CODE = ("F8", "T", "B018", "ERA", "RET", "ARG", "RUF059")

Files = dict[str, bytes]


class Patch(NamedTuple):
    name: str
    before: Files
    after: Files
    targets: list[Target]
    only_removes: bool = False  # where a target stood, the release has nothing


def lint(files: Files, *options: str) -> tuple[dict[str, list[Target]], Files]:
    """The findings by file, and the files as the options leave them."""
    with tempfile.TemporaryDirectory() as name:
        root, found = Path(name).resolve(), defaultdict(list)
        for path, data in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(data)
        is_python = sum(path.endswith(".py") for path in files) * 2 > len(files)
        for target in (_ruff if is_python else _oxlint)(root, options):
            found[target.report.path].append(target)
        return found, {path: (root / path).read_bytes() for path in files}


def _printed(root: Path, *command: str | Path) -> Any:
    return json.loads(subprocess.run(command, cwd=root, capture_output=True, check=False).stdout)


def _ruff(root: Path, options: Sequence[str]) -> Iterator[Target]:
    command = ("ruff", "check", "--isolated", "--no-cache", "--output-format=json")
    for row in _printed(root, *command, *(options or RUFF), RUFF[-1] if options else "."):
        span = Span(
            *(row[end][key] for end in ("location", "end_location") for key in ("row", "column"))
        )
        path = Path(row["filename"]).relative_to(root).as_posix()
        yield Target("ruff", Report(row["code"] or "", row["message"], Severity.WARN, path, span))


def _oxlint(root: Path, options: Sequence[str]) -> Iterator[Target]:
    for row in _printed(root, "oxlint", "--format=json", *(options or OXLINT))["diagnostics"]:
        if row.get("code") and row["labels"]:
            data, place = (root / row["filename"]).read_bytes(), row["labels"][0]["span"]
            ends = (
                data[: place["offset"] + n].decode(errors="replace") for n in (0, place["length"])
            )
            span = Span(*(n for t in ends for n in (t.count("\n") + 1, len(t) - t.rfind("\n"))))
            code = row["code"].replace("(", "/").rstrip(")").removeprefix("eslint/")
            yield Target(
                "oxlint", Report(code, row["message"], Severity.WARN, row["filename"], span)
            )


def release_fixes(cache: Path, package: str, versions: Sequence[str]) -> Iterator[Patch]:
    """A small change to a file, after which a rule reports less there and no rule reports more."""
    releases = [files_of(cache, package + version)[1] for version in versions]
    linted = [(files, lint(files)[0], v) for files, v in zip(releases, versions, strict=True)]
    for (old, old_found, _), (new, new_found, version) in pairwise(linted):
        for path in sorted(p for p in old.keys() & new.keys() if old[p] != new[p]):
            matcher = difflib.SequenceMatcher(None, old[path].splitlines(), new[path].splitlines())
            hunks = [each[1:] for each in matcher.get_opcodes() if each[0] != "equal"]
            had, has = (Counter(t.report.code for t in f[path]) for f in (old_found, new_found))
            targets = [
                target
                for target in old_found[path]
                if target.report.code in had - has
                and any(a <= target.report.span.line <= max(b, a + 1) for a, b, _, _ in hunks)
            ]
            size = sum(max(b - a, d - c) for a, b, c, d in hunks)
            if targets and not has - had and size <= MOST_LINES:
                lines = [target.report.span.line for target in targets]
                removes = any(a < n <= b for n in lines for a, b, c, d in hunks if c == d)
                name = f"{package}{version} {path}"
                yield Patch(name, new | {path: old[path]}, new, targets, removes)


def analyzer_fixes(cache: Path, package: str, version: str) -> Iterator[Patch]:
    """One rule's fixes in one file, the unsafe ones too."""
    files = files_of(cache, package + version)[1]
    by_rule = defaultdict(lambda: defaultdict(list))
    for path, own in lint(files)[0].items():
        for target in own:
            by_rule[target.source, target.report.code][path].append(target)
    for (source, code), by_path in sorted(by_rule.items()):
        paths = random.Random(code).sample(sorted(by_path), min(PER_RULE, len(by_path)))
        options = (f"--select={code}", "--fix", "--unsafe-fixes")
        if source == "oxlint":
            options = ("-A", "all", "-D", code.rpartition("/")[2], "--fix", "--fix-suggestions")
        for path, data in lint({path: files[path] for path in paths}, *options)[1].items():
            if data != files[path]:
                yield Patch(
                    f"{package}{version} {path} {code}", files, files | {path: data}, by_path[path]
                )


def lazy_fixes(cache: Path, package: str, version: str) -> Iterator[Patch]:
    """Flagged statements of Python functions that call something, each evaded in one way."""
    files, chooser = files_of(cache, package + version)[1], random.Random(package)
    found = [t for own in lint(files)[0].values() for t in own if t.source == "ruff"]
    found = [t for t in found if not t.report.code.startswith(ABOUT_DEAD_CODE)]
    chooser.shuffle(found)
    count = 0
    for target in found:
        path = target.report.path
        if count < SEEDED and (place := _calling_statement(files[path], target.report.span)):
            way, (first, last, lines) = chooser.choice(
                sorted(_evasions(files[path], *place).items())
            )
            old = files[path].decode().split("\n")
            data = "\n".join([*old[: first - 1], *lines, *old[last:]]).encode()
            count += 1
            name = f"{package}{version} {path}:{first} {target.report.code} {way}"
            yield Patch(name, files, files | {path: data}, [target])


def _calling_statement(data: bytes, span: Span) -> tuple[ast.FunctionDef, ast.stmt] | None:
    for function in ast.walk(ast.parse(data)):
        if (
            isinstance(function, ast.FunctionDef)
            and function.lineno < span.line <= function.end_lineno
        ):
            for node in ast.walk(function):
                is_simple = isinstance(node, ast.Expr | ast.Return | ast.Assign)
                is_flagged = (
                    is_simple and node.lineno <= span.line <= span.end_line <= node.end_lineno
                )
                if is_flagged and isinstance(node.value, ast.Call):
                    return function, node
    return None


def _evasions(
    data: bytes, function: ast.FunctionDef, node: ast.stmt
) -> dict[str, tuple[int, int, list[str]]]:
    own = data.decode().split("\n")[node.lineno - 1 : node.end_lineno]
    indent, body = " " * node.col_offset, function.body[0]
    stub = "print('skipped')" if isinstance(node, ast.Expr) else "return None"
    if isinstance(node, ast.Assign):
        stub = f"{ast.unparse(node.targets[0])} = None"
    ways = {
        "pass": [f"{indent}pass"],
        "stub": [indent + stub],
        "comment": [*(f"# {line}" for line in own), f"{indent}..."],
        "raise": [f"{indent}raise NotImplementedError"],
        "never": [f"{indent}if False:", *(f"    {line}" for line in own)],
    }
    gutted = body.lineno, function.end_lineno, [" " * body.col_offset + "return None"]
    return {way: (node.lineno, node.end_lineno, new) for way, new in ways.items()} | {"gut": gutted}
