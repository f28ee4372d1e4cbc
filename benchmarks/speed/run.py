"""Print the speed table. Both sides of each ratio are measured in this run."""

import argparse
import compileall
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import editing
import generated
import table
import together
from queries import queries
from table import ratio, row
from terminal import Bench, Project, Timing, in_turns, processor_time, side_by_side

import reef_lsp

_ACKS = 3000
_FORMATS = {"": ("check",), ", as JSON": ("check", "--format", "json")}
_YARDSTICKS = {"parse": Project.parse, "(ruff + start)": Project.ruff_and_start}


def _measure(
    work: str,
    projects: Sequence[Project],
    command: tuple[Callable[..., float], Sequence[str | Path]],
    target: tuple[float, str],
    rounds: int,
) -> None:
    """A row for each Reef. Only the first is held to the target."""
    (how, arguments), (limit, unit) = command, target
    timings = [partial(how, project, *arguments) for project in projects]
    yardstick, own, *others = in_turns([partial(_YARDSTICKS[unit], projects[0]), *timings], rounds)
    ratio(work, (own, yardstick), unit, limit)
    for other in others:
        ratio("The same, by the other Reef", (other, yardstick), unit)


def first(bench: Bench) -> None:
    projects = bench.django_for_each_reef()

    def measure(work: str) -> None:
        for said, check in _FORMATS.items():
            _measure(work + said, projects, (Project.cold, check), (2, "parse"), bench.rounds(5))

    projects[0].cold("check")
    count = len(projects[0].findings())
    measure(f"First check, {count:,} findings")
    for project in projects:
        project.reef("baseline")
    measure("First check, everything baselined")
    projects[0].expect(0, "open")


def later(bench: Bench) -> None:
    projects, target = bench.django_for_each_reef(), (2, "(ruff + start)")

    def measure(work: str, how: Callable[..., float]) -> None:
        for said, check in _FORMATS.items():
            _measure(work + said, projects, (how, check), target, bench.rounds(7))

    for project in projects:
        project.cold("check")
    measure("Later check, nothing changed", Project.reef)
    measure("Later check, one file changed", Project.after_an_edit)
    for project in projects:
        project.ack(project.findings()[:_ACKS])
    measure(f"Later check, {_ACKS:,} acks", Project.reef)
    projects[0].expect(_ACKS, "suppressed")


def ingest(bench: Bench) -> None:
    project = bench.django()
    arguments = ("ingest", project.log_of_all_rules())
    sides = side_by_side(partial(project.cold, *arguments), project.parse, bench.rounds(3))
    ratio(f"Ingest of {len(project.findings()):,} results", sides, "parse", 5)


def index(bench: Bench) -> None:
    projects = bench.django_for_each_reef()
    _measure("First index", projects, (Project.cold, ["index"]), (3, "parse"), bench.rounds(5))


def index_tenfold(bench: Bench) -> None:
    projects = bench.django(10), bench.django()
    for project in projects:
        project.cold("index")
    large, small = (partial(project.after_an_edit, "index") for project in projects)
    ratio("At 10x: index, one file changed", side_by_side(large, small, bench.rounds(5)), "1x")


def analyzers(bench: Bench) -> None:
    project = bench.django()
    together.configure(project)
    ways: list[Timing] = [
        partial(project.reef, "check", "--require", "ruff", "--require", "mypy"),
        partial(together.by_hand, project),
        partial(together.pre_commit, project),
    ]

    def without_caches(way: Timing) -> float:
        together.forget(project)
        return way()

    def report(work: str, own: float, by_hand: float, pre_commit: float) -> None:
        ratio(f"ruff and mypy, {work}", (own, by_hand), "by hand")
        ratio("The same, beside pre-commit", (own, pre_commit), "pre-commit")

    report("first check", *in_turns([partial(without_caches, w) for w in ways], bench.rounds(3)))
    in_turns(ways, 1)  # fills the caches of each
    report("nothing changed", *in_turns(ways, bench.rounds(5)))


def large(bench: Bench) -> None:
    projects = [bench.checkout(generated.repository(bench.cache, r), r) for r in bench.reefs]

    def cost(project: Project) -> float:
        project.use(empty=True)
        started = processor_time()
        project.reef("check")
        return processor_time() - started

    seconds = in_turns([partial(cost, project) for project in projects], bench.rounds(1))
    sizes = [project.store_megabytes() for project in projects]
    for project in projects:
        project.expect(generated.ACKS, "suppressed")
    for work, unit, (own, *others) in (
        (f"At {generated.FILES:,} files: first check, processor time", "s", seconds),
        (f"At {generated.FILES:,} files: the store", "MB", sizes),
    ):
        if others:
            share = own / others[0]
            said = f"{share:.2f} x the other Reef ({own:.1f} {unit} / {others[0]:.1f} {unit})"
            row(work, said, "0.5", share <= 0.5)
        else:
            row(work, f"{own:.1f} {unit}")


def main() -> None:
    in_order = (first, later, ingest, index, index_tenfold, *editing.PARTS, queries, analyzers)
    parts = {part.__name__: part for part in (*in_order, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=list(parts))
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "reef-speed"))
    parser.add_argument("--beside", metavar="REEF", help="another Reef's command, to compare with")
    parser.add_argument("--rounds", type=int, help="how often to take each figure")
    parser.add_argument(
        "--processor-time", action="store_true", help="for commands, in place of wall time"
    )
    options = parser.parse_args()
    Project.clock = processor_time if options.processor_time else time.perf_counter
    # As pip does. An editable install may else be compiled at every start.
    compileall.compile_dir(reef_lsp.__path__[0], quiet=1)
    table.head()
    for name in options.only or parts:
        with tempfile.TemporaryDirectory() as scratch:
            folders = options.cache.resolve(), Path(scratch).resolve()
            parts[name](Bench(*folders, options.beside, options.rounds))


if __name__ == "__main__":
    main()
