"""An editable install names the real tree. In a copy, analyzers have to read the copy instead."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from reef_lsp.agents.copies import environments
from reef_lsp.agents.copies.original import Original
from reef_lsp.agents.copies.settings_files import configuration_of
from reef_lsp.analyzers import executables, startup
from reef_lsp.analyzers.base import Analyzer
from reef_lsp.analyzers.runner import Runner
from reef_lsp.files.paths import to_os
from reef_lsp.system import process

STARTUP_FOLDER = "startup"
_VARIABLE = "PYTHONPATH"
_ABSOLUTE = re.compile(r"""(?<![^\s"'=,:\[])(?:~?/|[A-Z]:\\)[^\s"',:\]]+""")


def leading_into(root: Path, beside: Path, original: Original) -> Callable[[Analyzer], Analyzer]:
    """For the copy at `root`, which lies in the folder `beside`."""
    copies = {str(original.root / to_os(f)): str(root / to_os(f)) for f in original.folders}
    folder = startup.install(str(beside / STARTUP_FOLDER), copies)

    def adapt(analyzer: Analyzer) -> Analyzer:
        if not _may_resolve_imports(analyzer):
            return analyzer
        variables = {
            name: os.pathsep.join(
                copies.get(os.path.realpath(p), p) if os.path.isabs(p) else p
                for p in os.environ[name].split(os.pathsep)
            )
            for name in analyzer.definition.variables
            if name in os.environ and name != _VARIABLE
        }
        inherited = filter(None, [os.environ.get(_VARIABLE)])
        variables[_VARIABLE] = os.pathsep.join([folder, *inherited])
        launcher = partial(_launch, analyzer.setup.launcher, variables)
        return type(analyzer)(replace(analyzer.setup, launcher=launcher))

    return adapt


def _may_resolve_imports(analyzer: Analyzer) -> bool:
    return analyzer.is_own_command or _VARIABLE in analyzer.definition.variables


def _launch(
    inner: Callable[..., process.Completed] | None,
    variables: Mapping[str, str],
    command: Sequence[str],
    *,
    scratch: Path,
    env: Mapping[str, str | None],
    **options: Any,
) -> process.Completed:
    launch = partial(inner, scratch=scratch) if inner else process.run
    return launch(command, env={**variables, **env}, **options)


def read_unpatched(original: Original, changed: Collection[str]) -> Iterator[str]:
    """The ways into the real tree that cannot be led into a copy, where they reach a patch."""
    files = [original.root / to_os(path) for path in changed if path.endswith((".py", ".pyi"))]
    for analyzer in original.analyzers if files else ():
        is_checker = analyzer.definition.rules.type_checker
        if is_checker and isinstance(analyzer, Runner) and _may_resolve_imports(analyzer):
            for file, way in (
                *_by_settings(analyzer, files),
                *_by_links(analyzer, original, files),
            ):
                yield (
                    f"{analyzer.name} may read {file.relative_to(original.root)} as it was before "
                    f"the patch, so its importers were not checked: {way}"
                )


def _by_settings(analyzer: Runner, files: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    """An analyzer that is told of an environment reads its `.pth` files without asking Python."""
    root, it = analyzer.tree.root, analyzer.definition
    texts = [*it.args, *configuration_of(analyzer).values()]
    named = [each for text in texts for each in _ABSOLUTE.findall(text)]
    for name in [*named, *(executables.activated() if analyzer.is_own_command else ())]:
        place = Path(os.path.realpath(os.path.expanduser(name)))
        reached = [place, *(p for each in (place, *place.glob("*/")) for p in _added_by(each))]
        for file in files:
            if any(file.is_relative_to(p) and p.is_relative_to(root) for p in reached):
                yield file, f"it is given {name}, which leads to the real tree; use a relative path"


def _by_links(
    analyzer: Runner, original: Original, files: Sequence[Path]
) -> Iterator[tuple[Path, str]]:
    packages, own = analyzer.packages, {original.root / to_os(f) for f in original.folders}
    programs = (packages.python(each) or packages.executable(each) for each in packages.folders)
    for prefix in {Path(program).parent.parent for program in programs if program}:
        for folder in {*environments.package_folders(prefix), *_added_by(prefix)} - own:
            for file in filter(os.path.exists, files):
                ends = (folder.joinpath(*file.parts[n:]) for n in range(1, len(file.parts)))
                if any(os.path.exists(end) and end.samefile(file) for end in ends):
                    yield file, f"{folder} links to it; install the package with a `.pth` file"


def _added_by(prefix: Path) -> list[Path]:
    files = (f for folder in environments.package_folders(prefix) for f in folder.glob("*.pth"))
    return [path for file in files for path in environments.named_in(file).values()]
