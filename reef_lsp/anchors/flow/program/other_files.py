"""What other files write to a global, through their imports of it."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from reef_lsp.anchors.flow.effects.facts import (
    ANY,
    ANY_FIELD,
    EXPORTS,
    WILDCARD,
    Access,
    Effect,
    is_name,
    key_of,
)
from reef_lsp.anchors.flow.import_writes import CHANGING_METHODS, DEFAULT, EVERY
from reef_lsp.anchors.flow.program.aliases import is_plain_copy
from reef_lsp.anchors.flow.program.meanings import Meanings
from reef_lsp.anchors.flow.program.modules import Modules
from reef_lsp.anchors.flow.program.steps import FlowStep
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
        yield EVERY + _module_name(binding)
        opened = self._modules.of(binding.step)
        for hit in opened.writes(opened.file.top, EXPORTS) if opened.file.dialect.hoists else ():
            values = [read.access[0] for read in hit.write.values]
            if name in values or (hit.write.imported and hit.write.imported.name == name):
                yield key_of(hit.tail[0]) if hit.tail else DEFAULT

    def _in_file(self, other: Variables, binding: WriteHit, name: str) -> Iterator[WriteHit]:
        hits, module = list(other.field_writes(name)), _module_name(binding)
        for step, write, imported in other.imports:
            is_named = imported.name in (name, WILDCARD) or other.file.dialect.hoists
            is_named = is_named or module in ".".join(imported).split(".")
            if is_named and not self._modules.is_library(step, imported):
                bound = name if imported.name == WILDCARD else write.access[0]
                hits += other.writes(step.body, bound)
                yield from self._by_copies(other, bound, binding)
        for hit in filter(_is_change, {hit.write: hit for hit in hits}.values()):
            step, access = hit.step, hit.write.access
            roots = self._modules.root(step, access) if is_name(access[0]) else []
            if any(root.write.imported for root in roots):
                yield from self._if_to(hit, step, access, binding)

    def _by_copies(self, other: Variables, bound: str, binding: WriteHit) -> Iterator[WriteHit]:
        """As in `options = b.OPTIONS`, `options[key] = value`."""
        for step, source, copy, name in _copies_of(other, bound):
            for hit in filter(_is_change, self._modules.root(copy, (name,))):
                if hit.tail or hit.write.call:  # `+=` may only rebind the copy
                    yield from self._if_to(hit, step, source + hit.tail, binding)

    def _if_to(
        self, hit: WriteHit, step: FlowStep, access: Access, binding: WriteHit
    ) -> Iterator[WriteHit]:
        """`access` is what the hit writes to, as `step` would spell it."""
        for size in range(1, len(access) + 1):
            level = self._meanings.level(step, access[:size])
            is_hit = binding in level.hits and binding not in level.guessed
            if is_hit or (binding.step.entries(binding.write.value) and binding in level.things):
                yield hit._replace(tail=access[size:])
                return
            is_home = any(one.path == binding.step.file.path for one in level.modules)
            if is_home and size < len(access) and access[size] in ANY_FIELD:
                yield hit._replace(tail=(ANY,))
                return


def _copies_of(other: Variables, bound: str) -> Iterator[tuple[FlowStep, Access, FlowStep, str]]:
    """Copies of copies too: the first's step, what it stands for there, its own step and name."""
    pending: list[tuple[FlowStep | None, Access, str]] = [(None, (bound,), bound)]
    seen = {bound}
    for first, meant, name in pending:
        for step in other.file.mentions(name):
            for copy in step.effects.writes:
                source = copy.values[0].access if copy.values else ()
                if source[:1] == (name,) and len(copy.access) == 1 and is_plain_copy(step, copy):
                    own, access = copy.access[0], meant + source[1:]
                    yield first or step, access, step, own
                    if own not in seen:
                        seen.add(own)
                        pending.append((first or step, access, own))


def _is_change(hit: WriteHit) -> bool:
    write = hit.write
    is_bound = write.effect is Effect.ASSIGN and len(write.access) == 1
    return write.call.name in CHANGING_METHODS.split("|") if write.call else not is_bound


def _module_name(binding: WriteHit) -> str:
    path = PurePosixPath(binding.step.file.path)
    return path.parent.name if path.stem == "__init__" else path.stem
