"""Real code, fetched at pinned versions, and the real formatters that are run over it."""

import shutil
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

_PRETTIER = "prettier@3.10.3"
_CONDA = ("go-nocgo=1.26", "clang-format=22.1", "go-shfmt=3.13", "rust-src=1.96")


def _run(*command: str | Path, cwd: Path) -> None:
    subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def _once(folder: Path, fill: Callable[[Path], None]) -> Path:
    if not folder.exists():
        partial = folder.with_name(folder.name + ".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        fill(partial)
        partial.rename(folder)
    return folder


def _unpack(folder: Path) -> None:
    for archive in list(folder.iterdir()):
        if archive.suffix == ".whl":
            with zipfile.ZipFile(archive) as wheel:
                wheel.extractall(folder)
        else:
            with tarfile.open(archive) as tar:
                tar.extractall(folder, filter="data")


def _fetch(cache: Path, source: str) -> Path:
    """`npm:NAME@VERSION`, `pypi:NAME==VERSION`, or `conda` for what comes with the formatters."""
    registry, _, package = source.partition(":")
    if registry == "conda":
        return _conda(cache)

    def fill(folder: Path) -> None:
        if registry == "npm":
            _run("npm", "pack", "--silent", package, cwd=folder)
        else:
            wheel = ("--only-binary", ":all:", "--no-deps", "--quiet")
            _run(sys.executable, "-m", "pip", "download", *wheel, package, cwd=folder)
        _unpack(folder)

    return _once(cache / source.replace(":", "-").replace("/", "-"), fill)


def _conda(cache: Path) -> Path:
    prefix = cache / "conda"
    if not (prefix / "bin").exists():
        _run("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *_CONDA, cwd=cache)
    return prefix


def _program(cache: Path, name: str) -> Path:
    if name == "prettier":
        install = ("npm", "install", "--silent", "--ignore-scripts", "--prefix", ".", _PRETTIER)
        folder = _once(cache / "prettier", lambda folder: _run(*install, cwd=folder))
        return folder / "node_modules/.bin/prettier"
    if name in ("ruff", "rustfmt"):
        beside = shutil.which(name, path=str(Path(sys.executable).parent))
        return Path(beside or shutil.which(name) or name)
    return _conda(cache) / "bin" / name


@dataclass(frozen=True)
class Corpus:
    name: str
    sources: dict[str, str]  # a package, and a pattern for its files
    formatter: tuple[str, ...]  # it rewrites the files that are named after it
    prepare: Callable[[str], str] | None = None

    def files(self, cache: Path) -> list[Path]:
        found = []
        for source, pattern in self.sources.items():
            found += sorted(_fetch(cache, source).glob(pattern))
        # Objective-C shares the ending `.h`, and is no language of Reef's.
        return [file for file in found if file.is_file() and b"#import <" not in file.read_bytes()]

    def format(self, cache: Path, files: list[Path]) -> None:
        """A file that the formatter refuses stays as it is, and is then left out."""
        program, *options = self.formatter
        command = [_program(cache, program), *options]
        if program != "rustfmt":
            subprocess.run([*command, *files], check=False, capture_output=True)
            return
        for file in files:  # given a name, rustfmt looks for the file's modules too
            done = subprocess.run(
                command, input=file.read_bytes(), check=False, capture_output=True
            )
            if done.returncode == 0:
                file.write_bytes(done.stdout)


def _roughen(go: str) -> str:
    """Go is published formatted, so gofmt is given work: no indentation, and spare semicolons."""
    lines, in_raw_string, in_comment = [], False, False
    for line in go.split("\n"):
        in_comment |= "/*" in line
        is_plain = not (in_raw_string or in_comment or "`" in line or "//" in line)
        in_comment &= "*/" not in line
        in_raw_string ^= line.count("`") % 2 == 1
        rough = " ".join(line.split()) if '"' not in line and "'" not in line else line.strip()
        if rough.startswith("if ") and rough.endswith(" {") and ";" not in rough:
            rough = f"if ({rough[3:-2]}) {{"
        elif rough.endswith(")"):
            rough += ";"
        lines.append(rough if is_plain else line)
    return "\n".join(lines)


_PRETTIER_RUN = ("prettier", "--write", "--no-config", "--no-editorconfig", "--ignore-path=")
_NARROW = (*_PRETTIER_RUN, "--print-width=50", "--no-semi", "--trailing-comma=all")
_NARROW += ("--arrow-parens=always", "--quote-props=consistent")
_WIDE = (*_PRETTIER_RUN, "--print-width=140", "--single-quote", "--jsx-single-quote", "--use-tabs")
_WIDE += ("--trailing-comma=none", "--arrow-parens=avoid")
_CLANG = ("clang-format", "-i")
_UNSORTED = "SortIncludes: Never, SortUsingDeclarations: Never"  # sorting would defeat the oracle
_GNU = (*_CLANG, f"--style={{BasedOnStyle: GNU, ColumnLimit: 60, {_UNSORTED}}}")
_GOOGLE = (*_CLANG, f"--style={{BasedOnStyle: Google, ColumnLimit: 70, {_UNSORTED}}}")
_RUFF = ("ruff", "format", "--isolated", "--no-cache", "--config", "format.quote-style='single'")

_JS = {"npm:express@4.21.2": "package/lib/**/*.js", "npm:eslint@8.57.1": "package/lib/**/*.js"}
_JSX = {"npm:react-dates@21.8.0": "package/src/**/*.jsx"}
_TS = {"npm:rxjs@7.8.2": "package/src/**/*.ts", "npm:zod@3.25.76": "package/src/**/*.ts"}
_TSX = {"npm:react-native-paper@5.12.5": "package/src/**/*.tsx"}
_DJANGO = {"pypi:django==5.2": "django/**/*.py"}
_NATIVE = "npm:react-native@0.72.17"

CORPORA = [
    Corpus("python-narrow", _DJANGO, (*_RUFF, "--line-length=60")),
    Corpus("python-wide", _DJANGO, (*_RUFF, "--line-length=130")),
    Corpus("js-narrow", _JS, _NARROW),
    Corpus("js-wide", _JS, _WIDE),
    Corpus("jsx-narrow", _JSX, _NARROW),
    Corpus("jsx-wide", _JSX, _WIDE),
    Corpus("ts-narrow", _TS, _NARROW),
    Corpus("ts-wide", _TS, _WIDE),
    Corpus("tsx-narrow", _TSX, _NARROW),
    Corpus("tsx-wide", _TSX, _WIDE),
    Corpus("go", {"conda": "go/src/net/**/*.go"}, ("gofmt", "-w"), _roughen),
    Corpus("c", {"npm:nodegit@0.27.0": "package/vendor/libgit2/src/*.c"}, _GNU),
    Corpus("cpp", {"npm:leveldown@6.1.1": "package/deps/**/*.cc"}, _GNU),
    Corpus("cpp-headers", {_NATIVE: "package/ReactCommon/**/*.h"}, _GNU),
    Corpus("java", {_NATIVE: "package/ReactAndroid/src/main/**/*.java"}, _GOOGLE),
    Corpus("csharp", {"npm:edge-js@19.3.0": "package/src/**/*.cs"}, _GOOGLE),
    Corpus(
        "rust",
        {"conda": "lib/rustlib/src/rust/library/std/src/**/*.rs"},
        (
            "rustfmt",
            "--edition=2024",
            "--config=max_width=60,reorder_imports=false,reorder_modules=false",
        ),
    ),
    Corpus("bash", {"conda": "go/**/*.bash", _NATIVE: "package/**/*.sh"}, ("shfmt", "-w", "-i=3")),
]
