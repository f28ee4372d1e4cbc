"""Server-only code that client code imports, directly or through other modules."""

from collections import defaultdict, deque
from collections.abc import Iterator

from reef_lsp.analyzers.rules.builtin.rule import Hit, Rule
from reef_lsp.model.boundaries import (
    SCRIPT_LANGUAGES,
    client_side,
    is_action,
    needs_server,
    server_side,
)
from reef_lsp.model.code import Import
from reef_lsp.model.naming import is_test
from reef_lsp.model.project import ProjectFacts
from reef_lsp.model.report import Related, Severity, Tag

_TYPES = {"type", "interface"}


def _find(project: ProjectFacts) -> Iterator[Hit]:
    clients = {
        path: side
        for path, facts in project.files.items()
        if not is_test(path) and (side := client_side(path, facts))
    }
    if not clients:
        return
    onward = _ways_to_a_server(project, set(clients))
    for path, side in clients.items():
        start = f"This file {side.reason}, but"
        for one, targets in project.links(path):
            if needs_server(one) and not targets:
                yield Hit(path, one.span, f"{start} `{one.module}` works only on a server")
            for target in targets:
                if target in onward and _loads(project, one, target):
                    chain = _chain(onward, target)
                    end = server_side(chain[-1], project.files[chain[-1]])
                    through = f" through {' -> '.join(chain[:-1])}" if chain[1:] else ""
                    reason = end.reason if end else ""
                    message = f"{start} loads {chain[-1]}{through}, and that {reason}"
                    yield Hit(path, one.span, message, (Related(chain[-1], None, f"It {reason}"),))


def _ways_to_a_server(project: ProjectFacts, clients: set[str]) -> dict[str, str | None]:
    """For each module that loads server-only code, the next module on the shortest way there."""
    importers: dict[str, list[str]] = defaultdict(list)
    onward: dict[str, str | None] = {}
    for path, facts in sorted(project.files.items()):
        # Another client module answers for its own imports.
        if path in clients or is_action(facts) or facts.language not in SCRIPT_LANGUAGES:
            continue
        if server_side(path, facts):
            onward[path] = None
        for one, targets in project.links(path):
            for target in targets:
                if _loads(project, one, target):
                    importers[target].append(path)
    waiting = deque(onward)
    while waiting:
        target = waiting.popleft()
        for path in importers[target]:
            if path not in onward:
                onward[path] = target
                waiting.append(path)
    return onward


def _loads(project: ProjectFacts, one: Import, target: str) -> bool:
    """TypeScript drops an import of types alone, whether or not it says `type`."""
    facts = project.files.get(target)
    if one.type_only or facts is None:
        return False
    kinds = [(export.name, export.kind) for export in facts.exports if export.name in one.names]
    types = {name for name, _ in kinds} - {name for name, kind in kinds if kind not in _TYPES}
    return not (one.names and types.issuperset(one.names))


def _chain(onward: dict[str, str | None], first: str) -> list[str]:
    chain = [first]
    while following := onward[chain[-1]]:
        chain.append(following)
    return chain


SERVER_IMPORT = Rule(
    "boundary/server-import-in-client",
    Severity.ERROR,
    True,
    "Client code imports server-only code, directly or through other modules.",
    _find,
    (Tag.SECURITY,),
)
