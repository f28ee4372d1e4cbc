"""Says in plain words where a flow leaves what Reef can read."""

from collections.abc import Iterator

from reef_lsp.anchors.flow.effects.facts import ANY, CALL, REQUIRE, SELF, Access, is_name
from reef_lsp.anchors.flow.program.meanings import Meanings
from reef_lsp.anchors.flow.program.modules import Module
from reef_lsp.anchors.flow.program.steps import FlowStep


def unfollowed_in(meanings: Meanings, step: FlowStep, access: Access) -> Iterator[str]:
    root, called = access[0], access[: access.index(CALL)] if CALL in access else ()
    if ANY in access and (access[:2] == (SELF, ANY) or b"getattr" in step.unit.tokens):
        yield "an attribute whose name is worked out at run time"
    for size in range(1, len(access) + 1):
        for path in meanings.level(step, access[:size]).unread:
            yield f"what {path} exports, so all of it is watched"
    if not (is_name(root) or root == SELF or root.startswith(REQUIRE)):
        return
    named = called or access[:1]
    spelled = ".".join(
        "self" if part == SELF else part for part in named if is_name(part) or part == SELF
    )
    if not spelled or not spelled.replace(".", "_").replace("$", "_").isidentifier():
        return
    level = meanings.level(step, named, is_called=bool(called))
    is_known = any(hit.write.call is None and not hit.write.imported for hit in level.hits)
    first = meanings.level(step, access[:1]).things
    if is_known:
        return
    if not step.file.dialect.has_modules:
        if root != SELF or called:
            yield f"`{spelled}`, which is not defined in this file"
    elif first and all(isinstance(thing, Module) and not thing.path for thing in first):
        yield f"the library call `{spelled}`" if called else f"`{spelled}`, which is a library's"
    elif called and len(called) > 1 and not level.things:
        yield f"the method `{spelled}`, whose class is not known"
