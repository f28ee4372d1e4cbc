"""Runs of the analyzers with less hidden from them, kept out of the real store and the project."""

import contextlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from reef_lsp.analyzers.base import Analyzer, Setup
from reef_lsp.analyzers.own_baselines import own_baselines
from reef_lsp.analyzers.runner import Runner
from reef_lsp.analyzers.suppressions import Directive, comment_text
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.fixing.edits import edited, encoded_like
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.engine.snapshot_builder import Overrides
from reef_lsp.engine.sources.running import Progress
from reef_lsp.engine.tree_copy import TreeCopy
from reef_lsp.engine.workspace import Workspace
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.model.report import Edit
from reef_lsp.model.run import RunResult
from reef_lsp.system.scratch import scratch_folder


class RunnerInCopy(Runner):
    """Reads a copy that has every line and column in its place, and speaks of the real files."""

    def __init__(self, setup: Setup, copy: FileTree) -> None:
        super().__init__(setup)
        self.in_copy = Runner(replace(setup, tree=copy, imports_from_copy=True))

    def run(self, paths: Sequence[str]) -> RunResult:
        result, roots = self.in_copy.run(paths), (str(self.in_copy.tree.root), str(self.tree.root))
        reports = [replace(each, message=each.message.replace(*roots)) for each in result.reports]
        return replace(result, reports=reports)


@dataclass(frozen=True)
class Passes:
    plain: Snapshot
    on_progress: Progress | None

    @contextlib.contextmanager
    def unhidden(
        self, sources: Collection[str], directives: Mapping[str, Sequence[Directive]] | None
    ) -> Iterator[View]:
        """Without the analyzers' own baselines, and without these comments, by path.

        Where no option makes an analyzer ignore them, it gets a copy in which they say nothing.
        """
        analyzers = [each.analyzer for each in self.plain.local if each.name in sources]
        blind = {a.name for a in analyzers if directives and not a.sees_past_comments}
        changed = {
            path: _blanked(self.plain.disk.data(path) or b"", read)
            for path, own in (directives or {}).items()
            if (read := [directive for directive in own if blind & set(directive.readers)])
        }
        for analyzer in analyzers:
            for path in own_baselines(analyzer):
                changed[path] = analyzer.definition.baseline.empty.encode()
                blind.add(analyzer.name)
        with self._copy(changed) as copy:

            def adapt(analyzer: Analyzer) -> Analyzer:
                setup = replace(analyzer.setup, ignore_comments=directives is not None)
                if analyzer.name not in sources:
                    return analyzer
                return RunnerInCopy(setup, copy) if analyzer.name in blind else Runner(setup)

            with self._trial(Overrides(adapt=adapt), sources, None) as view:
                yield view

    def naming_unused(
        self, sources: Collection[str], paths: Collection[str]
    ) -> contextlib.AbstractContextManager[View]:
        def adapt(analyzer: Analyzer) -> Analyzer:
            it = analyzer.definition
            if not it.comments.unused_args:
                return analyzer
            definition = replace(it, args=(*it.args, *it.comments.unused_args))
            return type(analyzer)(replace(analyzer.setup, definition=definition))

        return self._trial(Overrides(adapt=adapt), sources, paths)

    @contextlib.contextmanager
    def _copy(self, changed: Mapping[str, bytes]) -> Iterator[FileTree]:
        if not changed:
            yield self.plain.disk
            return
        with scratch_folder() as folder:
            copy = TreeCopy(self.plain, folder / "tree")
            files = copy.saved()
            files |= {p: (files.get(p, (0o644,))[0], data) for p, data in changed.items()}
            copy.lay_out(files)
            yield FileTree(copy.root, self.plain.disk.listing)

    @contextlib.contextmanager
    def _trial(
        self, overrides: Overrides, sources: Collection[str], paths: Collection[str] | None
    ) -> Iterator[View]:
        with scratch_folder() as folder:
            own = Workspace(
                self.plain.root, consent=True, state=folder / "state", overrides=overrides
            )
            with contextlib.closing(own):
                if sources:
                    yield own.run(paths, sources, self.on_progress, self.plain).view(paths)
                else:
                    yield own.snapshot().view(paths)


def _blanked(data: bytes, directives: Sequence[Directive]) -> bytes:
    text = Text.decode(data)
    comments = {each.comment: comment_text(text, each.comment) for each in directives}
    for each in directives:
        old = comments[each.comment]
        blank = re.sub("[A-Za-z]", "x", old[each.start : each.end])
        if each.form.in_code:  # an empty line could be a finding of its own
            blank = f"/*{'x' * (len(blank) - 4)}*/"
        comments[each.comment] = old[: each.start] + blank + old[each.end :]
    edits = (Edit(span, comment) for span, comment in comments.items())
    return encoded_like(data, edited(text, edits)) or data
