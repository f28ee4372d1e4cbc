"""Does scope `flow` lapse more often than watching the whole function? See README.md."""

import argparse
import gc
import sys
from collections.abc import Hashable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "survival"))

import corpus
from scopes import Scopes, is_about_a_value
from source import tag_project
from tools import BenchError, Finding, Tree, scan
from truth import locate

from reef_lsp.anchors.flow import changes
from reef_lsp.model.flow import Flow

RELEASES = {
    "celery": "5.2.7 5.3.0 5.3.6 5.4.0",
    "django": "4.1 4.2 5.0",
    "click": "7.1.2 8.0.0 8.0.4 8.1.0 8.1.3 8.1.7 8.2.1",
    "paramiko": "2.11.0 2.12.0 3.0.0 3.2.0 3.4.0",
    "pip": "22.3 23.1 24.0",
    "requests": "2.25.1 2.26.0 2.27.1 2.28.2 2.29.0 2.30.0 2.31.0 2.32.3",
    "sphinx": "6.2.1 7.0.1 7.2.6",
    "sqlalchemy": "2.0.0 2.0.15 2.0.30",
    "werkzeug": "2.0.3 2.1.2 2.2.3 2.3.8 3.0.3 3.1.3",
}


class Seen(NamedTuple):
    finding: Finding
    function: str
    flow: Flow


class Row(NamedTuple):
    name: str
    unchanged: int
    function: int
    flow: int
    both: int
    whole_files: int  # flows that hit a bound


def findings(package: str, release: str, cache: Path) -> dict[Hashable, Seen]:
    """By a key that is equal where the statement is the same, in the same file and function."""
    files = corpus.load([corpus.Package(package, release, release)], cache)
    flagged = list(filter(is_about_a_value, scan(files, "S").findings))
    project = tag_project({path: files[path] for path in {one.path for one in flagged}})
    scopes = Scopes(files)
    return {
        (site.twin_key, site.twin_rank): Seen(one, scopes.function(one), scopes.flow(one))
        for site in locate(project, Tree(files, flagged))
        if (one := site.finding)
    }


def compare(package: str, releases: list[str], options: argparse.Namespace) -> Row:
    versions = (findings(package, release, options.cache) for release in releases)
    pairs = [(old[key], new[key]) for old, new in pairwise(versions) for key in old if key in new]
    function = [old.function != new.function for old, new in pairs]
    flow = [old.flow.digest != new.flow.digest for old, new in pairs]
    for (old, new), also in zip(pairs, function, strict=True):
        if options.verbose and old.flow.digest != new.flow.digest:
            named = changes([(one.label, one.digest) for one in old.flow.watched], new.flow)
            place = f"{new.finding.path}:{new.finding.line}"
            print(f"{'both' if also else 'flow'} {place}: {'; '.join(map(str, named[:3]))}")
    both = sum(map(all, zip(function, flow, strict=True)))
    whole = sum("whole files" in "".join(new.flow.unfollowed) for _, new in pairs)
    return Row(package, len(pairs), sum(function), sum(flow), both, whole)


def _table(rows: list[Row]) -> Iterator[str]:
    for name, *counts in [("package", *Row._fields[1:]), *rows]:
        yield f"{name:14}" + "".join(f"{count:>13}" for count in counts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", help="NAME, or NAME:RELEASE:RELEASE:...")
    parser.add_argument("--cache", type=Path, default=corpus.default_cache())
    parser.add_argument("--verbose", action="store_true", help="say why each flow lapsed")
    options = parser.parse_args()
    gc.set_threshold(200_000)
    rows = []
    try:
        for name, *releases in (text.split(":") for text in options.packages or RELEASES):
            if not (releases or name in RELEASES):
                raise BenchError(f"give the releases of {name}, as in {name}:1.0:1.1")
            rows.append(compare(name, releases or RELEASES[name].split(), options))
    except BenchError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    total = Row("all", *map(sum, list(zip(*rows, strict=True))[1:]))
    print("\n".join(_table([*rows, total])))
    return 1 if total.flow > total.function else 0


if __name__ == "__main__":
    sys.exit(main())
