"""From a span to its flow. This is the first module that needs a parser."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from reef_lsp.anchors.document import Document, open_document
from reef_lsp.anchors.flow.by_members import Members
from reef_lsp.anchors.flow.components import TemplateBindings, entry_places, template_names
from reef_lsp.anchors.flow.flagged_steps import flagged_steps, template_step
from reef_lsp.anchors.flow.graph.digesting import Codes, digests
from reef_lsp.anchors.flow.graph.links import Graph
from reef_lsp.anchors.flow.graph.places import Edge, Place, Role, step_of
from reef_lsp.anchors.flow.graph.reach import Reached, reach
from reef_lsp.anchors.flow.graph.renaming import without_names
from reef_lsp.anchors.flow.program.functions import names_of
from reef_lsp.anchors.flow.program.modules import Modules, workspace_path
from reef_lsp.anchors.flow.program.program import Program
from reef_lsp.anchors.flow.program.steps import FlowStep, TooMuch
from reef_lsp.anchors.flow.program.variables import Variables
from reef_lsp.anchors.flow.whole_files import WholeFiles
from reef_lsp.anchors.structured.by_entries import EntryDocument
from reef_lsp.anchors.structured.embedded import EmbeddingDocument
from reef_lsp.files.tree import FileTree
from reef_lsp.model.flow import FLAGGED, PARAMETER, Flow, Watched
from reef_lsp.model.report import Span
from reef_lsp.syntax.bounded import OverLimit
from reef_lsp.syntax.digests import digest, is_whole_file
from reef_lsp.syntax.languages import language_name

_MAX_HELD = 3_000_000  # bytes of source, whose trees take some hundred times as much
_FILES_KEPT = 8
_NOT_CODE = "values in this kind of file, so all of it is watched"


class Analysis:
    def __init__(self, tree: FileTree) -> None:
        self.modules = Modules(tree)
        self._whole = WholeFiles(self.modules)
        self._files: dict[str, _FileFlows] = {}

    def __del__(self) -> None:
        self.modules.forget()
        vars(self.modules).clear()  # it is in a cycle, and would keep the tree

    def flow(self, path: str, span: Span | None) -> Flow:
        if span is None or is_whole_file(span):
            return self._whole.flow(path, "")
        if path not in self._files:
            if self.modules.size > _MAX_HELD:
                self.modules.forget()
                self._files.clear()
            if len(self._files) >= _FILES_KEPT:
                del self._files[next(iter(self._files))]
            self._files[path] = _FileFlows(path, self.modules, self._whole)
        return self._files[path].flow(span)


class _FileFlows:
    """The flows of one file's findings."""

    def __init__(self, path: str, modules: Modules, whole: WholeFiles) -> None:
        self._path, self._whole = path, whole
        self._document: Document | None = None  # if the file is not plain code
        self._bindings: TemplateBindings | None = None
        self._known: dict[tuple[FlowStep | str, ...], Flow] = {}
        self._members: Members | None = None
        home: Variables | None = modules.open(path)
        if home is None and (text := modules.text(path)):
            self._document = document = open_document(path, text)
            if isinstance(document, EmbeddingDocument):
                home = modules.open_script(path, document.script.language, document.script.text)
                self._bindings = TemplateBindings(path, document)
            elif language := language_name(path):
                with suppress(OverLimit):
                    self._members = Members(path, language, text)
        self._graph = Graph(Program(modules, home)) if home else None

    def flow(self, span: Span) -> Flow:
        document, graph = self._document, self._graph
        if isinstance(document, EntryDocument):
            return _joined(None, entry_places(self._path, document, span))
        if graph is None:
            coarse = self._members and self._members.flow(span)
            return coarse or self._whole.flow(self._path, _NOT_CODE)
        try:
            if not isinstance(document, EmbeddingDocument):
                return self._in_code(graph, span)
            if inside := document.script.to_script(span):
                return self._in_code(graph, inside)
            entries = entry_places(self._path, document.outer, span)
            return _joined(self._of_names(graph, template_names(document, span)), entries)
        except TooMuch:
            return self._whole.with_imports(graph.program.home)

    def _in_code(self, graph: Graph, span: Span) -> Flow:
        steps = tuple(flagged_steps(graph.program.home.file, span))
        if not steps:
            return self._whole.flow(self._path, "")
        if steps not in self._known:
            roots = [Edge(Place(Role.FLAGGED, step), FLAGGED) for step in steps]
            self._known[steps] = self._from_roots(graph, roots, steps[0])
        return self._known[steps]

    def _of_names(self, graph: Graph, names: list[str]) -> Flow | None:
        if names and tuple(names) not in self._known:
            steps = [template_step(graph.program.home.file, name) for name in names]
            roots = [Edge(Place(Role.VALUE, step)) for step in steps]
            self._known[tuple(names)] = self._from_roots(graph, roots, steps[0])
        return self._known.get(tuple(names))

    def _from_roots(self, graph: Graph, roots: list[Edge], first: FlowStep) -> Flow:
        reached = reach(graph, roots)
        own = Codes(graph.program.callers, first, reached)
        codes = {
            node: own.of(node) if isinstance(node, Place) else self._whole.digest(node)
            for node in reached.labels
        }
        whole, positions = digests(reached, codes, without_names(graph.program, own, codes))
        positions[roots[0].target] = whole  # so that some place differs whenever the flow does
        watched: dict[tuple[FlowStep | str, bytes], Watched] = {}
        for node, label in reached.labels.items():
            short = (codes[node][:8] + positions[node][:8]).decode()
            if isinstance(node, str):
                watched[node, b""] = Watched(label, node, self._whole.lines(node), short)
            elif label and node.has_lines and (step := step_of(node)):
                watched.setdefault((step, codes[node]), self._watched(step, label, short))
        places = sorted(
            watched.values(), key=lambda one: (one.path != self._path, one.path, one.lines)
        )
        flow = Flow(whole.decode(), tuple(places), tuple(dict.fromkeys(reached.unfollowed)))
        bindings = self._bindings.of(_names_in(reached)) if self._bindings else []
        return _joined(flow, bindings) if bindings else flow

    def _watched(self, step: FlowStep, label: str, code: str) -> Watched:
        position_at, path = step.file.text.position_at, workspace_path(step.file.path)
        lines = position_at(step.start)[0], position_at(max(step.start, step.end - 1))[0]
        if isinstance(self._document, EmbeddingDocument) and path == self._path:
            lines = self._document.script.lines_in_file(lines)
        is_parameter = step.position is not None and label.startswith("`")
        return Watched(f"{PARAMETER} {label}" if is_parameter else label, path, lines, code)


def _names_in(reached: Reached) -> set[str]:
    """The variables that a flow reads, and the functions whose parameters it does."""
    found: set[str] = set()
    for step in filter(None, map(step_of, reached.labels)):
        found.update(part for read in step.effects.reads for part in read.access[:2])
        if step.position is not None:
            found.update(one.name for one in names_of(step.body))
    return found


def _joined(flow: Flow | None, others: Iterable[tuple[Watched, str]]) -> Flow:
    """With places that are no steps, each of which comes with its full digest."""
    flow, others = flow or Flow("", ()), list(others)
    whole = digest(flow.digest.encode(), sorted(code.encode() for _, code in others))
    home = others[0][0].path
    places = [*flow.watched, *(place for place, _ in others)]
    places.sort(key=lambda one: (one.path != home, one.path, one.lines))
    return replace(flow, digest=whole.decode(), watched=tuple(places))
