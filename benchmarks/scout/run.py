"""How often is the right file among the first that `reef_scout` names? See README.md."""

import argparse
import csv
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections import defaultdict
from pathlib import Path

from reef_lsp.engine.workspace import Workspace
from reef_lsp.index.index import Index
from reef_lsp.index.inputs import is_indexed
from reef_lsp.index.search.ranking import FILLER
from reef_lsp.tools import registry

_WHEEL = (sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:")
# The command that fetches each package, and the folder in it that is the workspace.
_PACKAGES = {
    "django": ((*_WHEEL, "django==5.2"), "django"),
    "scrapy": ((*_WHEEL, "scrapy==2.12.0"), "scrapy"),
    "eslint": (("npm", "pack", "--silent", "eslint@9.17.0"), "package"),
}
_DEPTH = 10


def fetch(cache: Path, package: str) -> Path:
    command, inner = _PACKAGES[package]
    folder = cache / package
    if not (folder / inner / ".reef").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        for archive in folder.glob("*.whl"):
            with zipfile.ZipFile(archive) as wheel:
                wheel.extractall(folder)
        for archive in folder.glob("*.tgz"):
            with tarfile.open(archive) as tar:
                tar.extractall(folder, filter="data")
        (folder / inner / ".reef").mkdir()
    return folder / inner


def scout(workspace: Workspace, question: str) -> list[str]:
    answer = registry.call(workspace, "reef_scout", {"query": question, "limit": _DEPTH})
    return [candidate["subjectId"] for candidate in answer["candidates"]]


def text_search(texts: dict[str, str], question: str) -> list[str]:
    """As `grep -ic` for each word: the files with most of the words, then with most matches."""
    words = set(re.findall(r"\w+", question.lower())) - FILLER
    counts = {path: [text.count(word) for word in words] for path, text in texts.items()}
    return sorted(texts, key=lambda p: (counts[p].count(0), -sum(counts[p]), p))[:_DEPTH]


def place(ranked: list[str], right: list[str]) -> float:
    return next((n for n, path in enumerate(ranked, 1) if path in right), float("inf"))


def summary(places: list[float]) -> str:
    first, five = (sum(each <= depth for each in places) / len(places) for depth in (1, 5))
    return f"{first:7.0%}{five:7.0%}{sum(1 / each for each in places) / len(places):7.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder for the packages")
    parser.add_argument("--tuning", action="store_true", help="only that half, with its misses")
    options = parser.parse_args()
    with open(Path(__file__).with_name("questions.tsv"), encoding="utf-8", newline="") as file:
        questions = list(csv.DictReader(file, delimiter="\t"))

    places: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for package in _PACKAGES:
        with tempfile.TemporaryDirectory() as state:
            workspace = Workspace(fetch(options.cache.resolve(), package), state=Path(state))
            tree = workspace.snapshot().tree
            workspace.store.attached(Index).refresh(tree)
            texts = {
                path: f"{path}\n{text.content}".lower()
                for path in filter(is_indexed, tree.paths)
                if (text := tree.text(path))
            }
            for number, row in enumerate(questions):
                half = "held out" if number % 2 else "tuning"
                if row["package"] != package or (options.tuning and half != "tuning"):
                    continue
                question, right = row["question"], row["files"].split()
                assert set(right) <= texts.keys(), f"no such file: {right}"
                ranked = scout(workspace, question)
                pair = place(ranked, right), place(text_search(texts, question), right)
                places[half].append(pair)
                places[f"all of {package}"].append(pair)
                if options.tuning and pair[0] > 1:
                    print(f"{pair[0]:3} {question}: {' '.join(ranked[:5])}")

    print(f"{'':19}{'reef_scout':>21}{'text search':>21}")
    print(f"{'questions':19}" + f"{'first':>7}{'top 5':>7}{'MRR':>7}" * 2)
    for name, pairs in sorted(places.items(), key=lambda item: item[0].startswith("all")):
        ours, plain = zip(*pairs, strict=True)
        print(f"{name:15}{len(pairs):4}{summary(list(ours))}{summary(list(plain))}")


if __name__ == "__main__":
    main()
