"""What other files write to a global, through their imports of it."""

from collections.abc import Iterator

from reef_lsp.anchors.flow.effects.facts import EXPORTS, WILDCARD, key_of
from reef_lsp.anchors.flow.import_writes import CHANGING_METHODS, DEFAULT
from reef_lsp.anchors.flow.program.meanings import Meanings
from reef_lsp.anchors.flow.program.modules import Modules
from reef_lsp.anchors.flow.program.variables import Variables, WriteHit


class OtherFiles:
    def __init__(self, modules: Modules, meanings: Meanings) -> None:
        self._modules = modules
        self._meanings = meanings
        self._known: dict[WriteHit, list[WriteHit]] = {}

    def writes(self, binding: WriteHit) -> list[WriteHit]:
        """To what a write binds, if that is a global."""
        step, write, _ = binding
        if (
            step.body.outer
            or write.imported
            or not (binding.binds and step.file.dialect.has_modules)
        ):
            return []
        if binding not in self._known:
            name = DEFAULT if write.access == (EXPORTS,) else key_of(write.access[-1])
            paths = [
                path for one in self._names(binding, name) for path in self._modules.writers(one)
            ]
            others = (self._modules.open(path) for path in sorted(set(paths) - {step.file.path}))
            self._known[binding] = [
                hit for other in filter(None, others) for hit in self._in_file(other, binding, name)
            ]
        return self._known[binding]

    def _names(self, binding: WriteHit, name: str) -> Iterator[str]:
        yield name
        opened = self._modules.of(binding.step)
        for hit in opened.writes(opened.file.top, EXPORTS) if opened.file.dialect.hoists else ():
            values = [read.access[0] for read in hit.write.values]
            if name in values or (hit.write.imported and hit.write.imported.name == name):
                yield key_of(hit.tail[0]) if hit.tail else DEFAULT

    def _in_file(self, other: Variables, binding: WriteHit, name: str) -> Iterator[WriteHit]:
        for step, write, imported in other.imports:
            if self._modules.is_library(step, imported):
                continue
            root = name if imported.name == WILDCARD else write.access[0]
            is_named = imported.name in (name, WILDCARD) or other.file.dialect.hoists
            for hit in other.writes(step.body, root):
                call, access = hit.write.call, hit.write.access
                is_change = call.name in CHANGING_METHODS.split("|") if call else not hit.binds
                if is_change and (is_named or name in map(key_of, access)):
                    yield from self._if_to(hit, binding)

    def _if_to(self, hit: WriteHit, binding: WriteHit) -> Iterator[WriteHit]:
        access = hit.write.access
        for size in range(1, len(access) + 1):
            level = self._meanings.level(hit.step, access[:size])
            if (binding in level.hits and binding not in level.guessed) or binding in level.things:
                yield hit._replace(tail=access[size:])
                return
