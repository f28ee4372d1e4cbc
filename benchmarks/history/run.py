"""Ack findings in an old release, and follow them through later ones. See README.md."""

import argparse
import json
import os
import random
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import NamedTuple

# The corpus, the analyzer and the oracle's reading of Python are the survival benchmark's.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "survival"))

import corpus
from source import tag_project
from tools import BenchError, Files, ruff_check, run, scan, write
from truth import Site, locate

RELEASES = {
    "requests": "2.25.1 2.26.0 2.27.1 2.28.2 2.29.0 2.30.0 2.31.0 2.32.3",
    "click": "7.1.2 8.0.0 8.0.4 8.1.0 8.1.3 8.1.7 8.2.1",
    "flask": "2.0.3 2.1.3 2.2.5 2.3.3 3.0.3 3.1.0",
    "werkzeug": "2.0.3 2.1.2 2.2.3 2.3.8 3.0.3 3.1.3",
    "urllib3": "1.26.4 1.26.9 1.26.18 2.0.7 2.1.0 2.2.2",
    "rich": "12.0.0 12.6.0 13.0.0 13.4.2 13.7.1 13.9.4",
}


class Step(NamedTuple):
    package: str
    release: str
    unchanged: int  # acked findings whose statement is still as it was, under the same name
    lost: list[str]  # those of them that held in the release before, and are open now
    moved: list[str]  # acks that hold under another path or name than in the release before
    changed: list[str]  # acks that hold though something in their statement has changed


class Reef:
    """One working copy, whose acks are made once and never re-anchored."""

    def __init__(self, scratch: Path) -> None:
        self._root = scratch / "project"
        self._log = scratch / "ruff.sarif"
        self._env = os.environ | {"REEF_HOME": str(scratch / "home")}
        (self._root / ".reef").mkdir(parents=True)

    def show(self, package: str, files: Files) -> None:
        shutil.rmtree(self._root / package, ignore_errors=True)
        write(files, self._root)
        self._log.write_text(ruff_check(self._root, "sarif"), encoding="utf-8")
        self._call("ingest", str(self._log))

    def rows(self) -> dict[Hashable, dict]:
        output = self._call("findings", "--status=open", "--status=suppressed", "--format=json")
        rows = json.loads(output)["findings"]
        return {(r["code"], r["subjectId"], r["line"], r["column"]): r for r in rows}

    def ack(self, ids: list[str]) -> None:
        self._call("ack", *ids, "--reason=reviewed", "--scope=statement")

    def _call(self, *arguments: str) -> str:
        return run([os.environ.get("REEF", "reef"), *arguments], self._root, self._env)


def follow(package: str, releases: list[str], options: argparse.Namespace) -> Iterator[Step]:
    with tempfile.TemporaryDirectory(prefix="history-") as scratch:
        reef = Reef(Path(scratch).resolve())
        sites = _open(reef, package, releases[0], options.cache)
        chosen = random.Random(options.seed).sample(sites, round(len(sites) * options.ack_share))
        rows = reef.rows()
        reef.ack([rows[site.finding.address]["findingId"] for site in chosen])
        reviewed = before = _held(reef, sites)
        for release in releases[1:]:
            sites = _open(reef, package, release, options.cache)
            now = _held(reef, sites)
            yield _compare(package, release, reviewed, before, now, sites)
            before = now


def _open(reef: Reef, package: str, release: str, cache: Path) -> list[Site]:
    files = corpus.load([corpus.Package(package, release, release)], cache)
    reef.show(package, files)
    return locate(tag_project(files), scan(files))


def _held(reef: Reef, sites: list[Site]) -> dict[str, Site]:
    """The finding that each ack holds, by the ack's id."""
    rows = reef.rows()
    acks = ((rows[site.finding.address]["ack"], site) for site in sites)
    return {ack["ackId"]: site for ack, site in acks if ack}


def _compare(
    package: str,
    release: str,
    reviewed: dict[str, Site],
    before: dict[str, Site],
    now: dict[str, Site],
    sites: list[Site],
) -> Step:
    successors = defaultdict(list)
    for site in sites:
        successors[site.twin_key, site.twin_rank].append(site)
    unchanged = {id_: s for id_, s in before.items() if (s.twin_key, s.twin_rank) in successors}
    return Step(
        package,
        release,
        len(unchanged),
        lost=[_describe(site) for id_, site in unchanged.items() if id_ not in now],
        moved=[
            f"{_describe(earlier)} -> {_describe(site)}"
            for id_, site in now.items()
            if _home(earlier := before.get(id_, reviewed[id_])) != _home(site)
        ],
        changed=[_describe(s) for id_, s in now.items() if s.reviewed != reviewed[id_].reviewed],
    )


def _home(site: Site) -> tuple[str, str]:
    return site.finding.path, ".".join(site.names)


def _describe(site: Site) -> str:
    return f"{site.finding.rule} {site.finding.path}:{site.finding.line} {_home(site)[1]}".strip()


def _report(steps: list[Step], verbose: bool) -> Iterator[str]:
    yield f"{'release':20}{'unchanged':>10}{'lost':>6}{'':>7}{'moved':>7}{'changed':>9}"
    every = ([line for step in steps for line in step[field]] for field in (3, 4, 5))
    for step in [*steps, Step("all", "", sum(step.unchanged for step in steps), *every)]:
        share = len(step.lost) / max(step.unchanged, 1)
        name = f"{step.package} {step.release}"
        counts = f"{len(step.lost):6}{share:7.1%}{len(step.moved):7}{len(step.changed):9}"
        yield f"{name:20}{step.unchanged:10}{counts}"
        if verbose and step.release:
            for kind in ("lost", "moved", "changed"):
                yield from (f"    {kind} {line}" for line in getattr(step, kind))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", help="NAME, or NAME:RELEASE:RELEASE:...")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--ack-share", type=float, default=0.5)
    parser.add_argument("--cache", type=Path, default=corpus.default_cache())
    parser.add_argument("--verbose", action="store_true", help="name every ack that is counted")
    options = parser.parse_args()
    steps: list[Step] = []
    try:
        for name, *releases in (text.split(":") for text in options.packages or RELEASES):
            if not (releases or name in RELEASES):
                raise BenchError(f"give the releases of {name}, as in {name}:1.0:1.1")
            steps += follow(name, releases or RELEASES[name].split(), options)
    except BenchError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print("\n".join(_report(steps, options.verbose)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
