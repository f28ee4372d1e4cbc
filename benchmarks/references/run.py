"""Compare `find_references` with pyright's and tsc's references, on a seeded sample of symbols."""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from oracle import Oracle

from reef_lsp.engine import Workspace
from reef_lsp.mcp.text import as_text
from reef_lsp.model.errors import ReefError
from reef_lsp.tools import registry

sys.path.append(str(Path(__file__).parents[1] / "rules"))
from corpus import fetch

# Each with the folder of its sources.
DEVELOPED_ON = {
    "pypi:flask==3.1.0": "flask",
    "pypi:rich==13.9.4": "rich",
    "pypi:httpx==0.28.1": "httpx",
    "npm:rxjs@7.8.1": "src",
    "npm:@tanstack/query-core@5.62.0": "src",
    "npm:eslint@8.57.1": "lib",
}
HELD_OUT = {"pypi:scrapy==2.12.0": "scrapy", "npm:mobx@6.13.5": "src"}
_TSCONFIG = {"allowJs": True, "jsx": "preserve", "target": "esnext", "moduleResolution": "node"}
_COMMENT = re.compile(r"\s*(/\*|\*|//)")


def checked_out(cache: Path, package: str, folder: str) -> Path:
    """Its sources alone, so that both sides read the same files."""
    download = fetch(cache, package)
    root = cache / "sources" / re.sub(r"\W", "-", package)
    if not root.exists():
        shutil.copytree(download / folder, root / folder, ignore=shutil.ignore_patterns("*.json"))
        (root / "tsconfig.json").write_text(json.dumps({"compilerOptions": _TSCONFIG}))
    return root


def measure(root: Path, checker: str, options: argparse.Namespace) -> tuple[Counter, list[float]]:
    workspace = Workspace(root)
    lines = {
        file.relative_to(root).as_posix(): file.read_text().split("\n")
        for file in root.rglob("*.[pjt][ys]*")
    }
    arguments = {"kind": "symbol", "limit": 10**6, "freshnessPolicy": "require_fresh"}
    facts = registry.call(workspace, "project_facts", arguments)["facts"]
    defined: dict[tuple[str, str], list] = {}
    for path, value in ((fact["subjectId"], fact["value"]) for fact in facts):
        name = f"{value['container']}.{value['name']}".lstrip(".")
        defined.setdefault((path, name), []).append((path, value["line"], value["column"]))
    definitions = {place for places in defined.values() for place in places}
    # The language calls these without naming them.
    named = sorted(key for key in defined if not re.search(r"__$|\bconstructor$|\]$", key[1]))
    sample = random.Random(options.seed).sample(named, min(options.sample, len(named)))
    kept = root.with_name(f"{root.name}-{options.seed}-{options.sample}.json")
    if not kept.exists():
        oracle = Oracle(checker, root)
        kept.write_text(json.dumps([sorted(oracle.references(defined[key])) for key in sample]))
        oracle.close()
    counts, seconds = Counter(), []
    for (path, name), places in zip(sample, json.loads(kept.read_text()), strict=True):
        own = {place[:2] for place in defined[path, name]}
        truth = {
            (file, line)
            for file, line, column in places
            for text in [lines[file][line - 1]]
            if (file, line, column) not in definitions and not text[: column - 1].endswith("</")
            if file.endswith(".py") or not _COMMENT.match(text)
        } - own
        start = time.process_time()
        asked = {"symbol": name, "filePath": path, "limit": 10**6}
        try:
            answer = registry.call(workspace, "find_references", asked)
        except ReefError as error:
            print(f"  refused, so all {len(truth)} count as missed: {error.cause}")
            counts.update(true=len(truth))
            continue
        seconds.append(time.process_time() - start)
        found = {(r["subjectId"], r["line"]) for r in answer["references"]} - own
        certain = {(r["subjectId"], r["line"]) for r in answer["references"] if not r["uncertain"]}
        certain -= own
        word = re.compile(rf"(?<![\w$]){re.escape(name.rpartition('.')[2])}(?![\w$])")
        grepped = [
            f"{file}:{number}:{text}\n"
            for file, texts in lines.items()
            for number, text in enumerate(texts, 1)
            if word.search(text)
        ]
        size, grep_size = len(as_text("find_references", asked, answer)), len("".join(grepped))
        counts.update(
            symbols=1,
            true=len(truth),
            certain=len(certain),
            certain_true=len(certain & truth),
            found=len(found),
            found_true=len(found & truth),
            grepped=len(grepped),
            size=size,
            grep_size=grep_size,
            longer=size > grep_size,
        )
        for label, wrong in (("false", certain - truth), ("missed", truth - found)):
            for file, line in sorted(wrong)[: options.show]:
                print(
                    f"  {label} {path} {name}: {file}:{line} {lines[file][line - 1].strip()[:90]}"
                )
    return counts, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=[*DEVELOPED_ON, *HELD_OUT])
    parser.add_argument(
        "--cache", type=Path, default=Path(tempfile.gettempdir(), "reef-references")
    )
    parser.add_argument("--sample", type=int, default=150, help="symbols of each package")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", type=int, default=0, help="disagreements to print for a symbol")
    options = parser.parse_args()
    os.environ["REEF_HOME"] = str(options.cache / "home")
    print(
        "| Package | References | Precision, certain | Recall, certain | Recall, all "
        "| Precision, all | grep's | Text / grep's | Longer | ms |"
    )
    for package in options.packages:
        root = checked_out(options.cache, package, (DEVELOPED_ON | HELD_OUT)[package])
        n, seconds = measure(root, "pyright" if package.startswith("pypi") else "tsc", options)
        shares = (
            n["certain_true"] / n["certain"],
            n["certain_true"] / n["true"],
            n["found_true"] / n["true"],
            n["found_true"] / n["found"],
            n["true"] / n["grepped"],
            n["size"] / n["grep_size"],
        )
        cells = [package, n["true"], *(f"{each:.1%}" for each in shares), n["longer"]]
        print(
            "|",
            " | ".join(map(str, cells)),
            f"| {statistics.median(seconds) * 1000:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
