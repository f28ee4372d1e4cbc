"""The workspace's files, and what an import gives."""

from collections.abc import Iterable, Iterator
from collections.abc import Set as AbstractSet
from contextlib import suppress
from typing import NamedTuple

from reef_lsp.anchors.flow.effects.dialects import DIALECTS
from reef_lsp.anchors.flow.effects.facts import EXPORTS, REQUIRE, WILDCARD, Access, Imported, key_of
from reef_lsp.anchors.flow.import_writes import writers_in
from reef_lsp.anchors.flow.program.parsed_files import ParsedFile, parsed
from reef_lsp.anchors.flow.program.steps import Body, FlowStep
from reef_lsp.anchors.flow.program.variables import Variables, WriteHit
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.imports.resolver import Resolver
from reef_lsp.syntax.bounded import OverLimit
from reef_lsp.syntax.languages import language_name

_SCRIPT = "\0"  # no file's name has it
_SET_BY_PYTHON = ("__file__", "__name__", "__package__", "__path__", "__spec__")


def workspace_path(path: str) -> str:
    return path.partition(_SCRIPT)[0]


class Module(NamedTuple):
    importer: str
    specifier: str
    path: str | None  # None for a library, or a package that is only a folder


class Found(NamedTuple):
    """What a name stands for, once its imports are followed."""

    hits: list[WriteHit]
    modules: list[Module]
    unread: list[str]  # files that must give it, in a way that Reef cannot tell


class _RecordedPaths(AbstractSet[str]):
    def __init__(self, tree: FileTree, consulted: set[str]) -> None:
        self._tree, self._consulted = tree, consulted
        self.were_listed = False

    def __contains__(self, path: object) -> bool:
        self._consulted.add(str(path))
        return str(path) in self._tree

    def __iter__(self) -> Iterator[str]:
        self.were_listed = True
        return iter(self._tree.paths)

    def __len__(self) -> int:
        return len(self._tree.paths)


class Modules:
    def __init__(self, tree: FileTree) -> None:
        self.consulted: set[str] = set()
        self.sought: dict[str, tuple[str, ...]] = {}  # the answers of `writers`
        self.paths = _RecordedPaths(tree, self.consulted)
        self.size = 0  # of the files that are held parsed
        self._tree = tree
        self._resolver = Resolver(self.paths, self._content)
        self._opened: dict[str, Variables | None] = {}
        self._held: list[ParsedFile] = []
        self._modules: dict[tuple[str, str], Module] = {}
        self._exports: dict[tuple[str, str], list[WriteHit]] = {}
        self._wildcards: dict[str, list[WriteHit]] = {}

    def text(self, path: str) -> Text | None:
        self.consulted.add(path)
        return self._tree.text(path)

    def file_digest(self, path: str) -> bytes:
        self.consulted.add(path)
        return (self._tree.digest(path) or "").encode()

    def writers(self, name: str) -> tuple[str, ...]:
        """The files that may write to another's global of this name."""
        return self.sought.setdefault(name, writers_in(self._tree).get(name, ()))

    def open(self, path: str) -> Variables | None:
        """None if Reef cannot read the file as code."""
        if path not in self._opened:
            text = self.text(path)
            self._parse(path, language_name(path, text.content) if text else None, text)
        return self._opened[path]

    def open_script(self, path: str, language: str | None, script: Text) -> Variables | None:
        """The code inside a component or a notebook. To an import, the file stays a whole."""
        name = f"{path}{_SCRIPT}{'ts' if language in ('typescript', 'tsx') else ''}"
        if name not in self._opened:
            self._parse(name, language, script)
        return self._opened[name]

    def _parse(self, path: str, language: str | None, code: Text | None) -> None:
        self._opened[path] = None
        if code and language and language in DIALECTS:
            with suppress(OverLimit):
                self._held.append(parsed(path, language, code))
                self._opened[path] = self._held[-1].variables
                self.size += len(code.utf8)

    def forget(self) -> None:
        """Nothing that came from an opened file may be used afterwards."""
        for cache in (self._opened, self._exports, self._wildcards, self._held):
            cache.clear()
        self.size = 0

    def of(self, place: FlowStep | Body) -> Variables:
        variables = self._opened[place.file.path]
        assert variables
        return variables

    def module(self, importer: str, specifier: str) -> Module:
        if (importer, specifier) not in self._modules:
            opened = self.open(importer)
            language = opened.file.language if opened else ""
            paths = (
                self._resolver.resolve(language, importer, specifier) if specifier else (importer,)
            )
            self._modules[importer, specifier] = Module(
                importer, specifier, next(iter(paths), None)
            )
        return self._modules[importer, specifier]

    def is_library(self, step: FlowStep, imported: Imported) -> bool:
        module = self.module(step.file.path, imported.loads or imported.module)
        return not module.path and not (
            imported.name and self.submodule(module, imported.name).path
        )

    def root(self, step: FlowStep, access: Access) -> list[WriteHit]:
        """All writes to the variable that an access starts from."""
        variables, name = self.of(step), access[0]
        owners = variables.owners(step, access)
        hits = [hit for owner in owners for hit in variables.writes(owner, name)]
        if owners[-1].outer is None and not variables.file.dialect.hoists:
            hits += self._wildcards_of(variables)
        return hits

    def follow(self, hits: Iterable[WriteHit], name: str) -> Found:
        """Adds what the imports among these writes to `name` lead to."""
        found = Found([], [], [])
        pending, seen = [(hit, name) for hit in hits], set[tuple[WriteHit, str]]()
        missing = []
        for hit, bound in pending:  # it grows on the way
            if (hit, bound) in seen:
                continue
            seen.add((hit, bound))
            found.hits.append(hit)
            imported = hit.write.imported
            if imported is None or not hit.binds:
                continue
            module = self.module(hit.step.file.path, imported.module)
            wanted = bound if imported.name == WILDCARD else imported.name
            inner = self.member(module, wanted) if wanted else Found([], [module], [])
            pending += [(one, wanted) for one in inner.hits]
            found.modules.extend(inner.modules)
            if imported.name != WILDCARD:
                missing += inner.unread
        found.unread.extend(dict.fromkeys(missing))
        return found

    def required(self, step: FlowStep, root: str) -> Module:
        return self.module(step.file.path, root.removeprefix(REQUIRE))

    def member(self, module: Module, name: str) -> Found:
        """One step into a module. Imports that it finds there are not yet followed."""
        opened = self.open(module.path) if module.path else None
        if module.path and not opened:
            return Found([], [], [module.path])
        hits = self._exported(opened, name, bool(module.specifier)) if opened else []
        is_bound = any(hit.write.access != (WILDCARD,) and hit.binds for hit in hits)
        if is_bound or not module.specifier or name in _SET_BY_PYTHON:
            return Found(hits, [], [])
        importer = self.open(module.importer)
        if importer and importer.file.dialect.hoists:
            modules = [module] if name == "default" or not opened else []
        else:
            submodule = self.submodule(module, name)
            modules = [submodule] if submodule.path or not opened else []
        return Found(hits, modules, [module.path] if module.path and not (hits or modules) else [])

    def whole_exports(self, opened: Variables) -> list[WriteHit]:
        """The assignments to `module.exports` itself."""
        return [hit for hit in opened.writes(opened.file.top, EXPORTS) if hit.binds]

    def _exported(self, opened: Variables, name: str, is_outside: bool) -> list[WriteHit]:
        top = opened.file.top
        if not is_outside:
            return opened.writes(top, name)
        if (opened.file.path, name) not in self._exports:
            hits = self._explicit_exports(opened, name) if opened.file.dialect.hoists else []
            if not any(hit.binds for hit in hits):
                hits += [*opened.writes(top, name), *self._wildcards_of(opened)]
            self._exports[opened.file.path, name] = hits
        return self._exports[opened.file.path, name]

    def _explicit_exports(self, opened: Variables, name: str) -> list[WriteHit]:
        found = []
        for hit in opened.writes(opened.file.top, EXPORTS):
            if hit.tail:
                if key_of(hit.tail[0]) in (name, "[]"):
                    found.append(hit._replace(tail=hit.tail[1:]))
            elif entry := hit.step.entries(hit.write.value).get(name):
                found.append(WriteHit(entry, entry.effects.writes[0]))
            elif name == "default" or not hit.step.entries(hit.write.value):
                found.append(hit)
        return found

    def _wildcards_of(self, opened: Variables) -> list[WriteHit]:
        file = opened.file
        if file.path not in self._wildcards:
            steps = file.mentions("from") if file.dialect.has_modules else []
            self._wildcards[file.path] = [
                WriteHit(step, write)
                for step in steps
                for write, _ in step.writes_by_name.get(WILDCARD, ())
            ]
        return self._wildcards[file.path]

    def submodule(self, module: Module, name: str) -> Module:
        joint = "" if module.specifier.endswith(".") else "."
        return self.module(module.importer, module.specifier + joint + name)

    def _content(self, path: str) -> str | None:
        text = self.text(path)
        return text.content if text else None
