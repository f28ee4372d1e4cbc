"""Does scope `flow` lapse more often than watching the whole function? See README.md."""

import argparse
import gc
import random
import sys
from collections.abc import Hashable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "survival"))

import corpus
from scopes import is_about_a_value, scratch_acks
from source import tag_project
from tools import BenchError, Files, Finding, Tree, scan
from truth import locate

from reef_lsp.anchors.document import open_document
from reef_lsp.files.text import Text
from reef_lsp.model.report import Span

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
# These had no part in Reef's development.
HELD_OUT = {
    "mako": "1.1.6 1.2.4 1.3.5",
    "scrapy": "2.8.0 2.10.1 2.11.2",
    "alembic": "1.8.1 1.10.4 1.13.1",
}


class Seen(NamedTuple):
    finding: Finding
    function: str  # the digest of what the first release's scope `function` reviewed


class Row(NamedTuple):
    name: str
    unchanged: int
    function: int
    flow: int
    both: int


def findings(
    package: str, release: str, options: argparse.Namespace
) -> tuple[Files, dict[Hashable, Seen]]:
    """By a key that is equal where the statement is the same, in the same file and function."""
    files = corpus.load([corpus.Package(package, release, release)], options.cache)
    chosen = (p for p in files if random.Random(f"{options.seed}:{p}").random() < options.share)
    flagged = list(filter(is_about_a_value, scan({p: files[p] for p in chosen}, "S").findings))
    texts = {one.path: files[one.path] for one in flagged}
    documents = {path: open_document(path, Text(text), algorithm=1) for path, text in texts.items()}
    return files, {
        (site.twin_key, site.twin_rank): Seen(
            one, documents[one.path].site(Span(*one[1:5])).anchor.context
        )
        for site in locate(tag_project(texts), Tree(files, flagged))
        if (one := site.finding)
    }


def compare(package: str, releases: list[str], options: argparse.Namespace) -> Row:
    versions = (findings(package, release, options) for release in releases)
    lapses: list[tuple[bool, bool]] = []
    with scratch_acks() as acks:
        for (before, olds), (after, news) in pairwise(versions):
            pairs = [(olds[key], news[key]) for key in olds if key in news]
            now = acks.after(before, after, [(old.finding, new.finding) for old, new in pairs])
            for (old, new), seen in zip(pairs, now, strict=True):
                lapses.append((also := old.function != new.function, seen.ack is None))
                if options.verbose and seen.ack is None:
                    place = f"{new.finding.path}:{new.finding.line}"
                    why = seen.lapse.summary.partition("lapsed ")[2] if seen.lapse else "lost"
                    print(f"{'both' if also else 'flow'} {place} {why}", flush=True)
    function, flow = (sum(pair[side] for pair in lapses) for side in (0, 1))
    return Row(package, len(lapses), function, flow, sum(map(all, lapses)))


def _table(rows: list[Row]) -> Iterator[str]:
    for name, *counts in [("package", *Row._fields[1:]), *rows]:
        yield f"{name:14}" + "".join(f"{count:>13}" for count in counts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", help="NAME, or NAME:RELEASE:RELEASE:...")
    parser.add_argument("--held-out", action="store_true", help="the packages of HELD_OUT")
    parser.add_argument("--share", type=float, default=1, help="of the files whose findings count")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cache", type=Path, default=corpus.default_cache())
    parser.add_argument("--verbose", action="store_true", help="say why each flow lapsed")
    options = parser.parse_args()
    gc.set_threshold(200_000)
    rows, known = [], RELEASES | HELD_OUT
    names = options.packages or (HELD_OUT if options.held_out else RELEASES)
    try:
        for name, *releases in (text.split(":") for text in names):
            if not (releases or name in known):
                raise BenchError(f"give the releases of {name}, as in {name}:1.0:1.1")
            rows.append(compare(name, releases or known[name].split(), options))
    except BenchError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    total = Row("all", *map(sum, list(zip(*rows, strict=True))[1:]))
    print("\n".join(_table([*rows, total])))
    return 1 if total.flow > total.function else 0


if __name__ == "__main__":
    sys.exit(main())
