"""Turn the versions that a project names into `packages`."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from reef_lsp.analyzers.packages import text_of
from reef_lsp.analyzers.pinned import is_from_npm, name_in
from reef_lsp.analyzers.runner import Runner
from reef_lsp.engine.setup.uses import Use, runnable
from reef_lsp.settings.definition import Definition

_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
_REQUIREMENTS = re.compile(r"pyproject\.toml|[^/]*requirements[^/]*(?:/[^/]+)?\.txt")


def add(use: Use, template: str, version: str, dependencies: Sequence[str]) -> None:
    """Give a hook's use the packages that pre-commit would install for it."""
    it = runnable()[use.source]
    if any(each.startswith("-") for each in dependencies):
        # On the public index, a private package's name may be a stranger's.
        use.notes.append(f"Nothing is pinned for {use.origin}, as it gives the installer options.")
        return
    npm = is_from_npm(replace(it, packages=(template.format(version="1"), *dependencies)))
    own = it.usage.npm if npm else it.usage.pypi
    names = {spec: name_in(spec, npm=npm) for spec in map(str.strip, dependencies)}
    use.notes += [
        f"`{spec}` of {use.origin} is left out, as it is not a package in a registry."
        for spec, name in names.items()
        if name is None
    ]
    spec = template.format(version=version) if template and version else ""
    for listed in (listed for listed, name in names.items() if name == own):
        if version_in(listed) or not spec:  # a mirror's own version may not be the analyzer's
            spec, version = listed, version_in(listed)
    others = [listed for listed, name in names.items() if name not in (None, own)]
    if version and not is_supported(it, version):
        spec = f"{own}@{it.min_version}" if npm else f"{own}=={it.min_version}.*"
        use.notes.append(
            f"Reef cannot run {version}, as {use.origin} does. It takes the oldest it can."
        )
    use.version = version
    use.packages = [spec or own, *others] if spec or others else []


def version_in(spec: str) -> str:
    """Empty unless it names exactly one."""
    found = re.search(r"(?:== *(\d[\w.+-]*)|.@(\d+\.\d+\.\d[\w.+-]*))$", spec)
    return (found[1] or found[2]) if found else ""


def required_by_configuration(runner: Runner) -> str:
    """A requirement that the analyzer's own configuration has, and would stop another version."""
    usage = runner.definition.usage
    for path in runner.packages.marked.values() if usage.required_version else ():
        if found := re.search(usage.required_version, text_of(runner.tree.file(path))):
            wanted = found[1].replace(" ", "")
            return usage.pypi + "==" * wanted[0].isdigit() + wanted
    return ""


def locked(runner: Runner) -> str:
    """The requirement that the project's lock or requirements files have for it."""
    it, tree = runner.definition, runner.tree
    name = re.escape(it.usage.pypi)
    places = [(path, rf'^name = "{name}"\r?\nversion = "(\d[\w.]*)"') for path in _LOCKS]
    requirement = rf"""(?:^|["']){name}(?:\[[\w,-]*\])? *== *(\d[\w.]*\w)(?![.\w])"""
    places += [(path, requirement) for path in tree.paths if _REQUIREMENTS.fullmatch(path)]
    for path, pattern in places if name else ():
        found = re.search(pattern, text_of(tree.file(path)), re.MULTILINE)
        if found and is_supported(it, found[1]):
            return f"{it.usage.pypi}=={found[1]}"
    return ""


def is_supported(it: Definition, version: str) -> bool:
    return _numbers(version) >= _numbers(it.min_version)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)]
