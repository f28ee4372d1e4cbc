"""The project's `.venv` and `node_modules`, as a copy of the tree gets them."""

import os
import re
import shutil
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path

from reef_lsp.files.paths import to_os
from reef_lsp.system.links import is_link, make_link

NODE_MODULES = "node_modules"
NAMES = (".venv", "venv", NODE_MODULES)
_PIPS_LAUNCHER = re.compile(rb'#![^\0\n]*[\\/](pythonw?\.exe)"?(?=[^\0\n]*[\r\n]+PK\x03\x04)')


def environments_in(root: Path, folders: Collection[str]) -> set[str]:
    paths = (f"{folder}/{name}" if folder else name for folder in folders for name in NAMES)
    return {path for path in paths if _is_environment(root / to_os(path))}


def _is_environment(folder: Path) -> bool:
    marks = ("",) if folder.name == NODE_MODULES else ("pyvenv.cfg", "bin", "Scripts")
    return os.path.isdir(folder) and any(os.path.exists(folder / mark) for mark in marks)


def link(real: Path, place: Path, root: Path, copy: Path) -> None:
    """For a copy that only analyzers read. A monorepo's own packages lead into the copy."""
    if real.name != NODE_MODULES and not real.name.startswith("@"):
        files = (file for folder in package_folders(real) for file in folder.glob("*.pth"))
        texts = {file: text for file in files if (text := _led_into(file, root, copy))}
        _link_but_for(texts, real, place)
        return
    place.mkdir(parents=True, exist_ok=True)
    for entry in real.iterdir():
        target = Path(os.path.realpath(entry))
        if entry.name.startswith("@") and entry.is_dir():
            link(entry, place / entry.name, root, copy)
        elif not os.path.lexists(place / entry.name):
            is_own = (
                target.is_relative_to(root) and NODE_MODULES not in target.relative_to(root).parts
            )
            make_link(place / entry.name, copy / target.relative_to(root) if is_own else target)


def package_folders(prefix: Path) -> list[Path]:
    return [*prefix.glob("lib*/python*/site-packages"), *prefix.glob("Lib/site-packages")]


def named_in(file: Path) -> dict[str, Path]:
    """The folder that each line of a `.pth` file names."""
    lines = filter(None, map(str.strip, os.fsdecode(file.read_bytes()).splitlines()))
    paths = (line for line in lines if not line.startswith(("#", "import ", "import\t")))
    return {line: Path(os.path.realpath(file.parent / line)) for line in paths}


def _led_into(file: Path, root: Path, copy: Path) -> str | None:
    """For an analyzer that reads the file itself. Python still imports from the real folder."""
    lines = []
    for real in named_in(file).values():
        own = copy / real.relative_to(root) if real.is_relative_to(root) else None
        if own is None or set(NAMES) & set(real.relative_to(root).parts):
            lines.append(f"{real}\n")
            continue
        importer = f"sys.path_importer_cache[{str(own)!a}] = pkgutil.get_importer({str(real)!a})"
        lines += [f"import pkgutil, sys; {importer}\n", f"{own}\n"]
    return "".join(lines) if any(line.startswith("import ") for line in lines) else None


def _link_but_for(texts: Mapping[Path, str], real: Path, place: Path) -> None:
    if os.path.lexists(place):
        return
    if real in texts:
        place.write_bytes(os.fsencode(texts[real]))
    elif any(file.is_relative_to(real) for file in texts):
        place.mkdir()
        for entry in real.iterdir():
            _link_but_for(texts, entry, place / entry.name)
    else:
        make_link(place, real)


def duplicate(real: Path, place: Path, root: Path, copy: Path) -> None:
    """For a copy in which anything may run: no path in it leads back to the user's files."""
    if real.name == NODE_MODULES:
        _copy(real, place, root, copy)
        return
    # Only the scripts of a Python environment are copied. It imports from the real one.
    for name in ("pyvenv.cfg", "bin", "Scripts"):
        if (real / name).exists():
            place.mkdir(parents=True, exist_ok=True)
            _copy(real / name, place / name, root, copy)
    for script in place.glob("bin/*"):
        if not script.is_symlink() and script.is_file() and script.stat().st_size < 1 << 16:
            text = script.read_bytes()
            if b"\0" not in text and bytes(real) in text:
                script.write_bytes(text.replace(bytes(real), bytes(place)))
    for launcher in list(place.glob("Scripts/*.exe")):
        _start_the_copys_python(launcher)
    for packages in (*real.glob("lib/python*/site-packages"), *real.glob("Lib/site-packages")):
        own = place / packages.relative_to(real)
        own.mkdir(parents=True, exist_ok=True)
        lines = [
            # Python reads the file in the system's code page, which need not have all letters.
            *(
                each if each.isascii() else f"import sys; sys.path.append({each!a})"
                for each in _editable(packages, root, copy)
            ),
            f"import site; site.addsitedir({str(packages)!a})",
        ]
        (own / "reef-copy.pth").write_bytes(os.fsencode("\n".join(lines) + "\n"))


def _start_the_copys_python(launcher: Path) -> None:
    """On Windows a script is a program that holds the path of a Python, and an archive for it."""
    data = launcher.read_bytes()
    if found := _PIPS_LAUNCHER.search(data):
        line = b'#!"%b"' % bytes(launcher.with_name(found[1].decode()))
        launcher.write_bytes(data[: found.start()] + line + data[found.end() :])
    elif b"__main__.py" in data and zipfile.is_zipfile(launcher):  # uv's, whose path is not text
        archive = launcher.rename(launcher.with_suffix(".zip"))
        launcher.with_suffix(".cmd").write_text(f'@"%~dp0python.exe" "%~dp0{archive.name}" %*\n')


def _editable(packages: Path, root: Path, copy: Path) -> list[str]:
    """Where the project is installed as editable, imports must find the copy's code first."""
    found = []
    for file in (*packages.glob("*.pth"), *packages.glob("__editable__*finder.py")):
        text = os.fsdecode(file.read_bytes())
        named = text.splitlines() if file.suffix == ".pth" else text.split("'")
        for path in (Path(each) for each in named if Path(each).is_relative_to(root)):
            folder = path if file.suffix == ".pth" or path == root else path.parent
            found.append(str(copy / folder.relative_to(root)))
    return list(dict.fromkeys(found))


def _copy(real: Path, place: Path, root: Path, copy: Path) -> None:
    top, pending = Path(os.path.realpath(real)), [(Path(os.path.realpath(real)), place)]
    while pending:
        source, destination = pending.pop()
        if source.is_dir() and not is_link(source):
            if not is_link(destination):
                destination.mkdir(parents=True, exist_ok=True)
                pending += [(source / name, destination / name) for name in os.listdir(source)]
        elif os.path.lexists(destination):
            continue
        elif is_link(source):
            target = Path(os.path.realpath(source))
            if target.is_relative_to(top):
                make_link(destination, place / target.relative_to(top), like=target)
            elif target.is_relative_to(root):
                make_link(destination, copy / target.relative_to(root), like=target)
            elif not root.is_relative_to(target):
                make_link(destination, target)
        elif source.is_file():
            shutil.copy(source, destination)
