"""The first step of `reef init`: list the project's sources in its settings."""

import contextlib
import importlib.metadata
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.analyzers import installing
from reef_lsp.analyzers.languages import advice_for, language_of, languages_of
from reef_lsp.analyzers.pinned import Install
from reef_lsp.analyzers.runner import Runner
from reef_lsp.engine.adoption import attribution
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.setup.settings_file import SettingsFile
from reef_lsp.engine.setup.source_detection import SourceDetection
from reef_lsp.engine.setup.tables import SourceTable
from reef_lsp.engine.setup.uses import runnable
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.files.paths import REEF_FOLDER
from reef_lsp.model.errors import ReefError, counted


class Listed(Struct, frozen=True):
    tables: list[SourceTable]
    notes: list[str]
    has_changed: bool
    is_first_time: bool  # nobody has listed a source or baselined here before


def list_sources(snapshot: Snapshot) -> Listed:
    root = snapshot.tree.root
    is_first_time = not (snapshot.settings.analyzers or (root / REEF_FOLDER / "baseline").exists())
    detected, file = SourceDetection(snapshot), SettingsFile(root)
    for table in detected.tables:
        typed = snapshot.settings.analyzers.get(table.name)
        _pin_newest(table, has_own=bool(typed and (typed.packages or typed.executable)))
    has_changed = file.add(detected.tables)
    notes = list(dict.fromkeys([*detected.notes, *file.notes]))
    return Listed(detected.tables, notes, has_changed, is_first_time and not snapshot.ack_set.acks)


def left_out(snapshot: Snapshot) -> Iterator[str]:
    """What is not code and has no linter, and what the sources' own tables keep them from."""
    data = (path for path in snapshot.tree.paths if not language_of(path))
    files = Counter(name for path in data if path[:6] != ".reef/" for name in languages_of(path))
    for source in snapshot.local:
        for language in source.analyzer.definition.languages:
            del files[language]
    for language, count in files.most_common():
        if any(language in it.languages for it in runnable().values()):
            yield f"Nothing checks {language} ({counted(count, 'file')}): {advice_for(language)}."
    for runner in (source.analyzer for source in snapshot.local):
        if isinstance(runner, Runner):
            others = (p for p in snapshot.tree.paths if not runner.packages.selection.keeps(p))
            if count := sum(map(runner.is_source, others)):
                yield f"The settings keep {runner.name} from {counted(count, 'file')}."


def has_comments(view: View) -> bool:
    return any(attribution.cases_in(view))


def _pin_newest(table: SourceTable, has_own: bool) -> None:
    """Where nothing names a version, everyone is to get the one that is installed now."""
    it = runnable().get(table.name)
    if has_own or it is None or table.keys.get("packages") != [it.usage.pypi]:
        return
    install = Install(replace(it, packages=(it.usage.pypi,)))
    with contextlib.suppress(ReefError):  # the check will say why it cannot be installed
        installing.ensure(install, table.name)
        places = list(map(str, install.folder.glob("[Ll]ib/**/site-packages")))
        for found in importlib.metadata.distributions(name=it.usage.pypi, path=places):
            table.keys["packages"] = [f"{it.usage.pypi}=={found.version}"]
