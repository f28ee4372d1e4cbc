"""Follow an imported name through the modules that only pass it on."""

from reef_lsp.index.project.facts import ProjectFacts

TYPES = {"type", "interface"}


class Definitions:
    def __init__(self, project: ProjectFacts) -> None:
        self._project = project
        self._found: dict[tuple[str, str], tuple[str, str] | None] = {}
        self._kinds: dict[str, dict[str, str]] = {}

    def of(self, path: str, name: str) -> tuple[str, str] | None:
        """The module that defines what `path` exports as `name`, and its kind."""
        if (path, name) not in self._found:
            self._found[path, name] = self._search(path, name)
        return self._found[path, name]

    def _search(self, start: str, name: str) -> tuple[str, str] | None:
        waiting, seen, renamed = [start], {start}, None
        for path in waiting:
            if path not in self._project.files:
                continue
            kind = self._exports(path).get(name)
            if kind and kind != "reexport":
                return path, kind
            if kind:
                renamed = path, kind
            for one, targets in self._project.links(path):
                if name in one.names if kind else one.reexport and "*" in one.names:
                    if kind and one.type_only:
                        return path, "type"
                    waiting += (target for target in targets if target not in seen)
                    seen.update(targets)
        return renamed

    def _exports(self, path: str) -> dict[str, str]:
        if path not in self._kinds:
            exports = self._project.files[path].exports
            self._kinds[path] = {export.name: export.kind for export in exports}
        return self._kinds[path]
