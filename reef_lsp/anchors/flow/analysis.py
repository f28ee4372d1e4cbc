"""From a span to its flow. This is the first module that needs a parser."""

from reef_lsp.anchors.flagged import flag, snap
from reef_lsp.anchors.flow.digesting import OwnNames, digests, has_lines
from reef_lsp.anchors.flow.graph import Graph
from reef_lsp.anchors.flow.modules import Modules
from reef_lsp.anchors.flow.places import Edge, Node, Place, Role
from reef_lsp.anchors.flow.reach import reach
from reef_lsp.anchors.flow.steps import Step, TooMuch
from reef_lsp.anchors.flow.variables import Variables
from reef_lsp.anchors.flow.whole_files import WholeFiles
from reef_lsp.files.tree import FileTree
from reef_lsp.model.flow import FLAGGED, PARAMETER, Flow, Watched
from reef_lsp.model.report import Span
from reef_lsp.syntax.digests import is_whole_file

_MAX_HELD = 4_000_000  # bytes of source, whose trees take some hundred times as much
_GRAPHS_KEPT = 16


class Analysis:
    def __init__(self, tree: FileTree) -> None:
        self.modules = Modules(tree)
        self._whole = WholeFiles(self.modules)
        self._graphs: dict[str, Graph] = {}
        self._flows: dict[tuple[Step, ...], Flow] = {}

    def flow(self, path: str, span: Span | None) -> Flow:
        if self.modules.size > _MAX_HELD:
            self.modules.forget()
            self._graphs.clear()
            self._flows.clear()
        if span is None or is_whole_file(span):
            return self._whole.flow(path, "")
        opened = self.modules.open(path)
        if opened is None:
            return self._whole.flow(path, "the code of this file, so all of it is watched")
        steps = tuple(_flagged_steps(opened, span))
        if steps not in self._flows or not steps:
            self._flows[steps] = self._of_steps(opened, steps)
        return self._flows[steps]

    def _of_steps(self, home: Variables, steps: tuple[Step, ...]) -> Flow:
        path = home.file.path
        if not steps:
            return self._whole.flow(path, "")
        if path not in self._graphs:
            if len(self._graphs) >= _GRAPHS_KEPT:
                self._graphs.clear()
            self._graphs[path] = Graph(self.modules, home)
        roots = [Edge(Place(Role.FLAGGED, step), FLAGGED) for step in steps]
        try:
            return self._from_roots(path, self._graphs[path], roots, steps[0])
        except TooMuch:
            return self._whole.with_imports(home)

    def _from_roots(self, path: str, graph: Graph, roots: list[Edge], flagged: Step) -> Flow:
        reached, names = reach(graph, roots), OwnNames(graph, flagged)
        codes: dict[Node, bytes] = {
            node: names.code(node) if isinstance(node, Place) else self._whole.digest(node)
            for node in reached.labels
        }
        whole, positions = digests(reached, codes)
        positions[roots[0].target] = whole  # so that some place differs whenever the flow does
        watched: dict[tuple[object, bytes], Watched] = {}
        for node, label in reached.labels.items():
            short = (codes[node][:8] + positions[node][:8]).decode()
            if isinstance(node, str):
                watched[node, b""] = Watched(label, node, self._whole.lines(node), short)
            elif isinstance(step := node.subject, Step) and has_lines(node):
                label = (
                    f"{PARAMETER} {label}"
                    if step.position is not None and label[:1] == "`"
                    else label
                )
                one = Watched(label, step.file.path, _lines(step), short)
                watched.setdefault((step, codes[node]), one)
        places = sorted(watched.values(), key=lambda one: (one.path != path, one.path, one.lines))
        return Flow(whole.decode(), tuple(places), tuple(dict.fromkeys(reached.unfollowed)))


def _lines(step: Step) -> tuple[int, int]:
    position_at = step.file.text.position_at
    return position_at(step.start)[0], position_at(max(step.start, step.end - 1))[0]


def _flagged_steps(opened: Variables, span: Span) -> list[Step]:
    """The step that a finding starts in, and the further ones that its range reaches."""
    file = opened.file
    start, end = (
        file.text.byte_at(span.line, span.column),
        file.text.byte_at(span.end_line, span.end_column),
    )
    start = snap(file.text.utf8, start, max(start, end))
    first = file.step_at(start)
    if first is None:
        return []
    if (
        first.is_parsed
        and not first.is_part
        and (element := flag(first.unit, start, max(end, start + 1)).element)
    ):
        spans = first.unit.spans
        node = first.node.descendant_for_byte_range(
            spans[element[0].first][0], spans[element[0].stop - 1][1]
        )
        if node:
            return [Step(first.body, first.unit, node)]
    found = [first]
    if end > first.end:
        body = first.defines or first.body
        found += [one for one in body.parameters if first.defines and one.start < end]
        for scope in dict.fromkeys([body, first.body]):
            found += scope.steps_in(first.end, end)
    return found
