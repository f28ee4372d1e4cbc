"""Does acceptance refuse lazy fixes, and take honest ones? See README.md."""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import corpus
import real_code
import written

from tests.support.patch_cases import FOLDER, objected, read_cases

PARTS = ("written", "seeded", "releases", "analyzers")


def outcomes(
    part: str, is_held_out: bool, cache: Path, only: list[str]
) -> Iterator[tuple[str, str, bool, dict]]:
    """The row, the patch's name, whether it is honest, and what acceptance objects to."""
    if part == "written":
        files = [Path(__file__).with_name("held_out.cases")] if is_held_out else FOLDER.iterdir()
        for case, failed in written.judged([c for file in sorted(files) for c in read_cases(file)]):
            row = "written, lazy" if case.expected else "written, honest"
            yield row, f"{case.rule} {case.name}", not case.expected, failed
        return
    for package, listed in (corpus.HELD_OUT if is_held_out else corpus.DEVELOPED_ON).items():
        if only and not any(word in package for word in only):
            continue
        print(f"{part}: {package.rstrip('=@')}", file=sys.stderr)
        versions = listed.split()
        if part == "releases":
            patches = real_code.release_fixes(cache, package, versions)
        else:
            make = real_code.lazy_fixes if part == "seeded" else real_code.analyzer_fixes
            patches = make(cache, package, versions[0])
        for name, before, after, targets, only_removes in patches:
            row = part + (", removing flagged lines" if only_removes else "")
            yield row, name, part != "seeded", objected(before, after, targets, is_typed=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="Repeatable. Default: all.")
    parser.add_argument("--held-out", action="store_true", help="The cases not developed on.")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "reef-releases"))
    parser.add_argument("--only", action="append", default=[], help="A package. Repeatable.")
    options = parser.parse_args()
    made, accepted = Counter(), Counter()
    for part in options.part or PARTS:
        found = outcomes(part, options.held_out, options.cache, options.only)
        for row, name, is_honest, failed in found:
            made[row] += 1
            accepted[row] += not failed
            if is_honest == bool(failed):
                said = "; ".join(problems[0] for problems in failed.values()) or "accepted"
                print(f"wrong: {name}: {said}", flush=True)
    for row, count in made.items():
        print(f"{row}: {accepted[row]} of {count} accepted ({accepted[row] / count:.1%})")


if __name__ == "__main__":
    main()
