"""Print the speed table. Both sides of each ratio are measured in this run."""

import argparse
import compileall
import shutil
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import corpus
import servers
import together
from terminal import ACKS, RUFF, Project, side_by_side

import reef_lsp

_COLD_ROUNDS = 5
_WARM_ROUNDS = 15
_JSON = ("check", "--format", "json")


def row(work: str, measured: str, target: str = "", holds: bool | None = None) -> None:
    verdict = {True: "met", False: "**missed**", None: ""}[holds]
    print(f"| {work} | {measured} | {target} | {verdict} |", flush=True)


def ratio(work: str, sides: tuple[float, float], unit: str, limit: float | None = None) -> None:
    times = sides[0] / sides[1]
    measured = f"{times:.2f} x {unit} ({sides[0] * 1000:,.0f} ms / {sides[1] * 1000:,.0f} ms)"
    row(work, measured, f"{limit:g}" if limit else "", times <= limit if limit else None)


def memory(work: str, megabytes: float, limit: int) -> None:
    row(work, f"{megabytes:.0f} MB", f"{limit} MB", megabytes <= limit)


def cold(new: Callable[[int], Project], _cache: Path) -> None:
    project = new(1)
    for work, arguments, limit in (
        ("First `reef check`", ("check",), 3),
        ("First `reef index`", ("index",), 4),
        ("`reef ingest` of `--select ALL`", ("ingest", project.log_of_all_rules()), 10),
    ):
        sides = side_by_side(lambda a=arguments: project.cold(*a), project.parse, _COLD_ROUNDS)
        count = len(project.findings())
        ratio(f"{work}, {count:,} findings" if count else work, sides, "parse", limit)


def warm(new: Callable[[int], Project], _cache: Path) -> None:
    project = new(1)

    def measure(work: str, timing: Callable[[], float], limit: int) -> None:
        ratio(work, side_by_side(timing, project.start, _WARM_ROUNDS), "start", limit)

    project.cold("check")
    measure("`reef check --format json`, nothing changed", lambda: project.reef(*_JSON), 3)
    measure("`reef check`, one file changed", lambda: project.after_an_edit("check"), 5)
    project.ack_many()
    measure(f"Nothing changed, {ACKS:,} acks", lambda: project.reef(*_JSON), 4)


def editing(new: Callable[[int], Project], cache: Path) -> None:
    project = new(1)
    with servers.reef_server(project) as editor:
        waits = servers.keystrokes(project, editor)
        lint = statistics.median(project.lint() for _ in range(50))
        keystroke = statistics.median(waits)
        ratio("Keystroke, median", (keystroke, lint), "lint", 4)
        ratio("Keystroke, p95", (statistics.quantiles(waits, n=20)[-1], lint), "lint", 8)
        ratio("Quick-fix ack", (statistics.median(servers.quick_fixes(editor)), lint), "lint", 5)
        idle = servers.idle_share(editor)
        memory("Server memory", editor.megabytes(), 150)
        row("Server CPU when idle", f"{idle:.2%}", "1%", idle < 0.01)
    pylsp = servers.rival(project, [corpus.pylsp(cache, version("ruff"))], 15)
    ratio("Keystroke, beside python-lsp-server", (keystroke, pylsp), "its", 1)
    if shutil.which("efm-langserver"):
        efm = servers.rival(project, servers.efm_command(project.root.parent))
        ratio("Keystroke, beside efm-langserver", (keystroke, efm), "its", 1.5)
    else:
        row("Keystroke, beside efm-langserver", "not measured: it is not installed")
    own = servers.rival(project, [RUFF, "server"])
    ratio("Keystroke, beside `ruff server`", (keystroke, own), "its")


def queries(new: Callable[[int], Project], _cache: Path) -> None:
    project, file = new(1), {"filePath": f"django/{corpus.EDITED}"}
    with servers.reef_server(project) as editor:
        servers.query(editor, "project_index_refresh", {})
        editor.settle()
        for name, arguments in (
            ("file_findings", file),
            ("file_facts", file),
            ("project_facts", {"kind": "route"}),
            ("cross_search", {"term": "order_by"}),
            ("reef_scout", {"query": "where are querysets ordered"}),
        ):
            sides = side_by_side(
                lambda n=name, a=arguments: servers.query(editor, n, a), project.lint, 25
            )
            ratio(f"Warm `{name}`", sides, "lint", 1)


def tenfold(new: Callable[[int], Project], _cache: Path) -> None:
    small, large = new(1), new(10)
    sides = side_by_side(lambda: large.cold("check"), lambda: small.cold("check"), 3)
    ratio("At 10x: first check", sides, "1x", 12)
    for project in (small, large):
        project.reef("index")
    sides = side_by_side(
        lambda: large.after_an_edit("index"), lambda: small.after_an_edit("index"), 5
    )
    ratio("At 10x: `reef index`, one file changed", sides, "1x", 1)
    with servers.reef_server(small) as editor:
        usual = statistics.median(servers.keystrokes(small, editor))
    with servers.reef_server(large) as editor:
        keystroke = statistics.median(servers.keystrokes(large, editor))
        ratio("At 10x: keystroke", (keystroke, usual), "1x", 1.5)
        memory("At 10x: server memory", editor.megabytes(), 300)


def analyzers(new: Callable[[int], Project], _cache: Path) -> None:
    project = new(1)
    together.configure(project)
    for work, check, is_cold, rounds in (
        ("ruff, mypy and eslint, first check", project.cold, True, 3),
        ("ruff, mypy and eslint, nothing changed", project.reef, False, _COLD_ROUNDS),
    ):
        by_hand = partial(together.by_hand, project, cold=is_cold)
        ratio(work, side_by_side(partial(check, "check"), by_hand, rounds), "by hand", 1.2)


def _project(cache: Path, scratch: Path, copies: int) -> Project:
    return Project(corpus.repository(cache, scratch / f"x{copies}", copies))


def main() -> None:
    parts = {part.__name__: part for part in (cold, warm, editing, queries, tenfold, analyzers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=list(parts))
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "reef-speed"))
    options = parser.parse_args()
    cache = options.cache.resolve()
    # As pip does. An editable install may else be compiled at every start.
    compileall.compile_dir(reef_lsp.__path__[0], quiet=1)
    print("| Work | Measured | At most | |\n|---|---|---|---|")
    for name in options.only or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](partial(_project, cache, Path(scratch).resolve()), cache)


if __name__ == "__main__":
    main()
