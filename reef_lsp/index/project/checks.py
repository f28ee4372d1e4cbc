"""Whether a function keeps strangers out, by what it and the functions that it calls do.

It has to find out who is asking, and refuse on a test of that, up to three calls deep. This is read
from syntax: the check may not run on every path, and no method of an object is followed.
"""

import re
from collections.abc import Iterable, Iterator

from reef_lsp.index.file_facts import Conduct, PathConditions
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.project.guards import is_check
from reef_lsp.index.project.naming import words_of
from reef_lsp.index.project.origins import Name, Origins

_DEPTH = 3  # of calls
# A library's function, whose body cannot be read, refuses by itself if it is called so.
_ENFORCES = re.compile(r"(?:require|assert|enforce|authenticate|authori[sz]e|protect)\b")
_CREDENTIAL = re.compile(r"authorization|x-api-key", re.IGNORECASE)


class Checks:
    def __init__(self, project: ProjectFacts) -> None:
        self._files = project.files
        self._origins = Origins(project, self._offered)
        self._verdicts: dict[tuple[str, str, int], tuple[bool, bool]] = {}

    def definition(self, path: str, name: str) -> tuple[Name, Conduct] | None:
        found = self._origins.own_or_imported(path, name)
        return found and (found, self._files[found.path].wiring.functions[found.name])

    def known(self, path: str, names: Iterable[str]) -> list[str]:
        """Those that this file defines or imports."""
        wiring = self._files[path].wiring
        return [name for name in names if name in wiring.functions or name in wiring.borrowed]

    def is_null_check(self, path: str, name: str) -> bool:
        found = self.definition(path, name)
        return found is not None and found[1].is_null_check

    def guards(self, path: str, name: str) -> bool:
        return self._verdict(path, name, _DEPTH)[1]

    def in_handler(self, path: str, handler: Conduct) -> list[str]:
        """The calls and expressions by which a route's own handler checks who is asking."""
        verdicts = {name: self._verdict(path, name, _DEPTH) for name in handler.calls}
        found = [name for name, (_, guards) in verdicts.items() if guards]
        if handler.refuses and not found:
            found = [name for name, (identifies, _) in verdicts.items() if identifies]
        # One that reads a credential and refuses nobody hands it to what does.
        is_own = handler.asks and (handler.denies or _CREDENTIAL.search(handler.asks))
        return found or ([handler.asks] if is_own else [])

    def conditions(self, path: str, name: str, depth: int = _DEPTH) -> Iterator[PathConditions]:
        """On the request's path: its own, and those of the guards that it calls."""
        if depth and (found := self.definition(path, name)):
            (path, _), conduct = found
            yield from [conduct.paths] if conduct.paths else ()
            for called in conduct.calls:
                if self.guards(path, called):
                    yield from self.conditions(path, called, depth - 1)

    def denies(self, path: str, name: str, depth: int = _DEPTH) -> bool:
        """As a guard of a whole site must: it does not only throw, as it might for any fault."""
        found = self.definition(path, name) if depth else None
        if found is None:
            return self.guards(path, name)
        (inner, _), conduct = found
        if conduct.denies:
            return self.guards(path, name)
        return any(self.denies(inner, called, depth - 1) for called in conduct.calls)

    def _verdict(self, path: str, name: str, depth: int) -> tuple[bool, bool]:
        """Whether it finds out who is asking, and whether it also refuses."""
        key = path, name, depth
        if key not in self._verdicts:
            found = self.definition(path, name) if depth else None
            identifies = is_check(name) and not (found and found[1].is_null_check)
            last = " ".join(words_of(name.rpartition(".")[2]))
            guards = identifies and _ENFORCES.match(last) is not None
            if found:
                (path, _), conduct = found
                inner = [self._verdict(path, called, depth - 1) for called in conduct.calls]
                asks = bool(conduct.asks) or any(each for each, _ in inner)
                guards |= (asks and conduct.refuses) or any(each for _, each in inner)
                identifies |= asks
            self._verdicts[key] = identifies, guards
        return self._verdicts[key]

    def _offered(self, path: str, name: str) -> str | None:
        return name if name in self._files[path].wiring.functions else None
