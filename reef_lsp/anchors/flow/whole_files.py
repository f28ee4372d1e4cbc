"""Where a value cannot be followed, whole files are watched, which hides nothing."""

from reef_lsp.anchors.document import open_document
from reef_lsp.anchors.flow.effects.facts import REQUIRE
from reef_lsp.anchors.flow.program.modules import Modules, workspace_path
from reef_lsp.anchors.flow.program.variables import Variables
from reef_lsp.model.flow import Flow, Watched
from reef_lsp.syntax.digests import digest
from reef_lsp.syntax.languages import language_name

_MAX_FILES = 30
_TOO_MUCH = "all that reaches this statement: it is so much that whole files are watched instead"


class WholeFiles:
    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._known: dict[str, tuple[bytes, int]] = {}
        self._with_imports: dict[str, Flow] = {}

    def digest(self, path: str) -> bytes:
        """Of all but its layout, and its comments where there is a grammar."""
        return self._read(path)[0]

    def lines(self, path: str) -> tuple[int, int]:
        return 1, self._read(path)[1]

    def flow(self, path: str, unfollowed: str) -> Flow:
        return self._flow([path], [unfollowed] if unfollowed else [])

    def with_imports(self, home: Variables) -> Flow:
        """The file and all of the workspace that it imports, or if that is much, all code."""
        path = home.file.path
        if path not in self._with_imports:
            paths = [path]
            for importer in paths:  # it grows on the way
                paths += [one for one in self._imports(importer) if one not in paths[:_MAX_FILES]]
                if len(paths) > _MAX_FILES:
                    break
            paths = list(map(workspace_path, paths))
            is_much = len(paths) > _MAX_FILES
            self._with_imports[path] = (
                self._all_code(paths[0]) if is_much else self._flow(paths, [_TOO_MUCH])
            )
        return self._with_imports[path]

    def _all_code(self, path: str) -> Flow:
        """By their bytes, as reading them all would take too long."""
        modules = self._modules
        code = (one for one in modules.paths if language_name(one) or one.endswith(".json"))
        whole = digest(self.digest(path), sorted(map(modules.file_digest, code))).decode()
        watched = Watched("the workspace's code", path, self.lines(path), whole[:16])
        return Flow(whole, (watched,), (_TOO_MUCH,))

    def _flow(self, paths: list[str], unfollowed: list[str]) -> Flow:
        labels = ["the file", *["an imported file"] * (len(paths) - 1)]
        watched = tuple(
            Watched(label, path, self.lines(path), self.digest(path)[:16].decode())
            for label, path in zip(labels, paths, strict=True)
        )
        return Flow(digest(b"files", map(self.digest, paths)).decode(), watched, tuple(unfollowed))

    def _imports(self, path: str) -> list[str]:
        modules, opened = self._modules, self._modules.open(path)
        if opened is None or not opened.file.dialect.has_modules:
            return []
        found = []
        for _, _, imported in opened.imports:
            module = modules.module(path, imported.module)
            found += [module, modules.module(path, imported.loads or imported.module)]
            found += [modules.submodule(module, imported.name)] if imported.name else []
        for step in (
            one
            for word in ("require", "import", "import_module")
            for one in opened.file.mentions(word)
        ):
            roots = (read.access[0] for read in step.effects.reads)
            found += [modules.required(step, root) for root in roots if root.startswith(REQUIRE)]
        return list(dict.fromkeys(module.path for module in found if module.path))

    def _read(self, path: str) -> tuple[bytes, int]:
        if path not in self._known:
            text = self._modules.text(path)
            if text is None:
                self._known[path] = digest(b"unreadable", [self._modules.file_digest(path)]), 1
            elif opened := self._modules.open(path):
                self._known[path] = opened.file.outline.file.body(), len(text.lines)
            else:
                context = open_document(path, text).site(None).anchor.context
                self._known[path] = context.encode(), len(text.lines)
        return self._known[path]
