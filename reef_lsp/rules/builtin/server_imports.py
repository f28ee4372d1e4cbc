"""Server-only code that client code imports, directly or through other modules.

The finding is on the import in the client file. A class that is used only as a type does not count
as loaded, although TypeScript's `verbatimModuleSyntax` keeps such an import.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator

from reef_lsp.index.file_facts import Import
from reef_lsp.index.project.boundaries import (
    SCRIPT_LANGUAGES,
    Side,
    client_side,
    is_action,
    needs_server,
    server_side,
)
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.project.naming import is_test
from reef_lsp.model.report import Related, Severity, Tag
from reef_lsp.rules.builtin.definitions import TYPES, Definitions
from reef_lsp.rules.builtin.rule import Hit, Rule


class Ways:
    """The shortest way from each module to server-only code.

    A bundler refuses a module that declares itself server-only wherever it meets one. Any other it
    drops if a barrel passes it on under names that nobody takes.
    """

    def __init__(
        self, project: ProjectFacts, names: Definitions, clients: Collection[str], *, declared: bool
    ) -> None:
        self._names, self._declared = names, declared
        self.ends: dict[str, Side] = {}
        importers: dict[str, list[str]] = defaultdict(list)
        for path, facts in sorted(project.files.items()):
            # Another client module answers for its own imports.
            if path in clients or is_action(facts) or facts.language not in SCRIPT_LANGUAGES:
                continue
            side = server_side(path, facts)
            if side and side.declared == declared:
                self.ends[path] = side
            for one, targets in project.links(path):
                for loaded in self._loaded(one, targets) if declared or not one.reexport else ():
                    importers[loaded].append(path)
        self._onward: dict[str, str | None] = dict.fromkeys(self.ends)
        waiting = deque(self.ends)
        while waiting:
            target = waiting.popleft()
            for path in importers[target]:
                if path not in self._onward:
                    self._onward[path] = target
                    waiting.append(path)

    def chain(self, one: Import, targets: tuple[str, ...]) -> list[str]:
        chain = [path for path in self._loaded(one, targets) if path in self._onward][:1]
        while chain and (following := self._onward[chain[-1]]):
            chain.append(following)
        return chain

    def _loaded(self, one: Import, targets: tuple[str, ...]) -> Iterator[str]:
        for target in () if one.type_only else targets:
            found = [self._names.of(target, name) or (target, "") for name in one.names]
            # TypeScript drops an import of types alone, whether or not it says `type`.
            homes = [home for home, kind in found if kind not in TYPES]
            if homes or not found:
                yield target
                yield from () if self._declared else homes


def _find(project: ProjectFacts) -> Iterator[Hit]:
    clients = {
        path: side
        for path, facts in project.files.items()
        if not is_test(path) and (side := client_side(path, facts))
    }
    if not clients:
        return
    names = Definitions(project)
    both = [Ways(project, names, clients, declared=declared) for declared in (True, False)]
    for path, side in clients.items():
        start = f"This file {side.reason}, but"
        for one, targets in project.links(path):
            if needs_server(one) and not targets:
                yield Hit(path, one.span, f"{start} `{one.module}` works only on a server")
            for ways in both:
                if chain := ways.chain(one, targets):
                    *between, end = chain
                    reason = ways.ends[end].reason
                    through = f" through {' -> '.join(between)}" if between else ""
                    message = f"{start} loads {end}{through}, and that {reason}"
                    yield Hit(path, one.span, message, (Related(end, None, f"It {reason}"),))
                    break


SERVER_IMPORT = Rule(
    "boundary/server-import-in-client",
    Severity.ERROR,
    True,
    "Client code imports server-only code, directly or through other modules.",
    _find,
    (Tag.SECURITY,),
)
