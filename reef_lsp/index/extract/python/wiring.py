"""What a Python module's routes take from other modules, and what it offers to theirs."""

import re
from collections.abc import Iterator, Mapping, Sequence

from reef_lsp.index.extract.guards import distinct
from reef_lsp.index.extract.python.definitions import Module
from reef_lsp.index.extract.python.views import Views
from reef_lsp.index.file_facts import Attachment, ImportedName, Route, RouteHandler, Wiring

# Only files with one of these signs are searched for views, as most files have none.
_VIEWS = (
    re.compile(rb"def \w+\(\s*_?req(?:uest)?\b"),
    re.compile(rb"class \w+\([^)]{0,300}(?:View|ViewSet|Resource|RequiredMixin|TestMixin)\b"),
)
# A package often passes on each of its modules' `router` under a name of its own.
_RENAMED = [re.compile(name + rb" as (\w+)") for name in (b"router", b"bp", b"blueprint")]
_DEPENDENCIES = (b"Depends(", b"Security(")


def wiring_of(
    module: Module,
    routes: Sequence[Route],
    routers: Sequence[Attachment],
    mounts: Sequence[Attachment],
    included: Mapping[str, ImportedName],
) -> Wiring:
    views = dict(_views(module))
    names = [
        *(name for route in routes for name in (route.root, *route.borrows)),
        *(name for each in (*routers, *mounts) for name in (each.name, each.root)),
        *(name for view in views.values() for name in view.borrows),
        *(name.decode() for pattern in _RENAMED for name in pattern.findall(module.source.data)),
    ]
    borrowed = {name: found for name in names if (found := module.borrowed(name))}
    return Wiring({**borrowed, **included}, tuple(routers), tuple(mounts), views)


def _views(module: Module) -> Iterator[tuple[str, RouteHandler]]:
    source = module.source
    has_views = "view" in source.path or any(sign.search(source.data) for sign in _VIEWS)
    if not (has_views or any(sign in source.data for sign in _DEPENDENCIES)):
        return
    views = Views(module)
    for symbol in module.symbols:
        if symbol.container:
            continue
        if node := views.named(symbol.name):
            parameters = node.child_by_field_name("parameters")
            guards = views.dependencies(parameters)
            guards += views.view_guards(node) if has_views or guards else ()
            if has_views or guards:
                yield symbol.name, RouteHandler(distinct(guards), views.borrowed_by(node, guards))
        elif guards := views.dependencies_in(module.values.get(symbol.name)):
            yield symbol.name, RouteHandler(distinct(guards), views.borrowed_by(None, guards))
