"""What other files write to a global, through their imports of it."""

from collections.abc import Iterator

from reef_lsp.anchors.flow.effects.facts import EXPORTS, WILDCARD, Effect, is_name, key_of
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
        hits = list(other.field_writes(name))
        for step, write, imported in other.imports:
            is_named = imported.name in (name, WILDCARD) or other.file.dialect.hoists
            if is_named and not self._modules.is_library(step, imported):
                hits += other.writes(
                    step.body, name if imported.name == WILDCARD else write.access[0]
                )
        for hit in {hit.write: hit for hit in hits}.values():
            step, write, _ = hit
            is_bound = write.effect is Effect.ASSIGN and len(write.access) == 1
            if write.call.name in CHANGING_METHODS.split("|") if write.call else not is_bound:
                is_named = is_name(write.access[0])
                roots = self._modules.root(step, write.access) if is_named else []
                if any(root.write.imported for root in roots):
                    yield from self._if_to(hit, binding)

    def _if_to(self, hit: WriteHit, binding: WriteHit) -> Iterator[WriteHit]:
        access = hit.write.access
        for size in range(1, len(access) + 1):
            level = self._meanings.level(hit.step, access[:size])
            is_hit = binding in level.hits and binding not in level.guessed
            if is_hit or (binding.step.entries(binding.write.value) and binding in level.things):
                yield hit._replace(tail=access[size:])
                return
