"""Which table a query means, by the definition of the model or database function that it names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from reef_lsp.index.file_facts import TableModel, TableUse
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.project.naming import is_test, shared_depth
from reef_lsp.index.project.origins import Origins
from reef_lsp.model.index.database import qualified


class Tables:
    def __init__(self, project: ProjectFacts) -> None:
        self._project = project
        self._origins = Origins(project, self._offered)
        self._migrated = {qualified(t.schema, t.name).casefold() for t in project.schema.tables}
        self._models: dict[str, list[tuple[str, TableModel]]] = defaultdict(list)
        for path, facts in sorted(project.files.items()):
            for model in facts.models:
                self._models[model.name.casefold()].append((path, model))

    def uses(self, path: str) -> tuple[TableUse, ...]:
        written = self._project.files[path].table_uses
        return tuple(each for use in written for each in self._resolved(path, use))

    def unmigrated(self, models: Iterable[TableModel]) -> tuple[TableModel, ...]:
        """What a migration says of a table comes before what its model says."""
        return tuple(model for model in models if model.table.casefold() not in self._migrated)

    def _resolved(self, path: str, use: TableUse) -> Iterator[TableUse]:
        if not use.model:
            yield use
        elif use.via == "rpc":
            yield from self._of_function(use)
        elif found := self._model(path, use):
            where, model = found
            via = model.via if use.via == "sqlalchemy" else use.via
            yield replace(use, table=model.table, via=via, defined_in=where)
        elif use.via in ("drizzle", "prisma") or self._may_be_model(path, use):
            yield replace(use, is_guess=True)

    def _of_function(self, use: TableUse) -> list[TableUse]:
        return [
            replace(use, table=table, operation=operation, defined_in=function.origin.path)
            for function in self._project.schema.functions
            if function.name == use.model and function.origin
            for table, operation in function.uses
        ] or [use]

    def _model(self, path: str, use: TableUse) -> tuple[str, TableModel] | None:
        """As it is imported. Prisma's client and `db.query` have theirs by name."""
        files = self._project.files
        if found := self._origins.own_or_imported(path, use.model):
            return found.path, next(m for m in files[found.path].models if m.name == found.name)
        if use.model in files[path].wiring.borrowed:
            imported = files[path].wiring.borrowed[use.model]
            name = imported.name.rpartition(".")[2]
            is_foreign = not any(
                t for one, t in self._project.links(path) if one.module == imported.module
            )
            if is_foreign and files[path].language == "python":
                return None
        else:
            name = use.model.rpartition(".")[2]
        fitting = [
            (where, model)
            for where, model in self._models.get(name.casefold(), ())
            if model.via.replace("sqlmodel", "sqlalchemy") == use.via
            if (model.name == name or use.via == "prisma") and is_test(where) <= is_test(path)
        ]
        nearest = max((shared_depth(path, where) for where, _ in fitting), default=0)
        fitting = [each for each in fitting if shared_depth(path, each[0]) == nearest]
        return fitting[0] if len({model.table for _, model in fitting}) == 1 else None

    def _may_be_model(self, path: str, use: TableUse) -> bool:
        """Much in Python is called `query` or `save`, so a guess takes more than a capital."""
        if not use.table[:1].isupper() or use.table.isupper() or use.table == "Any":
            return False
        modules = [one.module for one in self._project.files[path].imports]
        packages = (
            "django" if use.via == "django" else ("sqlalchemy", "sqlmodel", "flask_sqlalchemy")
        )
        is_sure = use.operation == "select" or not use.partial
        return is_sure and any(module.startswith(packages) for module in modules)

    def _offered(self, path: str, name: str) -> str | None:
        return name if any(m.name == name for m in self._project.files[path].models) else None
