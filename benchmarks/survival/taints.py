"""Edits that change what reaches a statement. Python's `ast` says where, and Reef has no say.

Each kind yields only edits that are sure to reach the statement, so it passes over whatever would
need a real analysis to decide.
"""

import ast
import copy
import posixpath
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from source import BLOCKS, Function, Position, end_of, parse, start_of, untagged
from tools import Files
from truth import Site

_LEAVING = ast.Return | ast.Raise
_LISTS = ast.List | ast.ListComp


class Taint(NamedTuple):
    path: str
    start: Position
    end: Position
    text: str


class Sink:
    """A simple statement in a function or a method, with what it reads."""

    def __init__(self, site: Site, files: Files) -> None:
        self.files, self.path, self.node = files, site.finding.path, site.statement.node
        *outer, self.function = site.statement.scopes
        self.cls = outer[0] if outer else None
        self.module = self.root(self.path)

    @staticmethod
    def fits(site: Site) -> bool:
        node, scopes = site.statement.node, site.statement.scopes
        is_plain = bool(scopes) and isinstance(scopes[-1], Function) and len(scopes) <= 2
        inner = ast.Lambda | ast.comprehension
        return (
            is_plain
            and all(isinstance(scope, ast.ClassDef) for scope in scopes[:-1])
            and isinstance(node, ast.Expr | ast.Assign | ast.Return)
            and site.finding.line == node.lineno
            and not any(isinstance(part, inner) for part in ast.walk(node))
            and node.lineno > scopes[-1].lineno
        )

    def root(self, path: str) -> ast.Module:
        return parse(untagged(self.files[path])).root

    def reads(self, kind: type, node: ast.AST | None = None) -> list:
        value = (node or self.node).value
        return [part for part in ast.walk(value) if isinstance(part, kind)] if value else []

    @cached_property
    def names(self) -> list[str]:
        return sorted({name.id for name in self.reads(ast.Name)} - {"self", "cls"})

    @cached_property
    def parameters(self) -> list[str]:
        return parameters_of(self.function)

    @cached_property
    def outer_names(self) -> list[str]:
        return [n for n in self.names if n not in self.parameters and not binds(self.function, n)]

    def wrap(self, node: ast.AST, path: str = "", form: str = "taint({})") -> Taint:
        text = form.format(f"({ast.unparse(node)})")
        return Taint(path or self.path, start_of(node), end_of(node), text)

    def insert(self, before: ast.stmt, *lines: str) -> Taint:
        at = (
            (before.decorator_list or [before])[0].lineno
            if hasattr(before, "name")
            else before.lineno
        )
        text = "".join(f"{' ' * before.col_offset}{line}\n" for line in lines)
        return Taint(self.path, (at, 0), (at, 0), text)

    def append(self, text: str) -> Taint:
        end = self.files[self.path].count("\n") + 1, 0
        return Taint(self.path, end, end, text)

    def definitions(self, *, imported: bool) -> Iterator[tuple[str, ast.stmt]]:
        """The only top-level statement that binds a name that it reads, with its file."""
        for name in self.outer_names:
            path, found = self.path, only_binding(self.module, name)
            if isinstance(found, ast.ImportFrom) and found.module:
                base = posixpath.join(path, *[".."] * found.level) if found.level else ""
                path = posixpath.normpath(posixpath.join(base, *found.module.split("."))) + ".py"
                found = only_binding(self.root(path), name) if path in self.files else None
            if found and imported == (path != self.path):
                yield path, found

    def calls(self) -> Iterator[tuple[ast.expr, ast.Call]]:
        """Each argument that its own file gives to a parameter that it reads."""
        wanted = [n for n in self.names if n in self.parameters and not binds(self.function, n)]
        listed = [one.arg for one in (*self.function.args.posonlyargs, *self.function.args.args)]
        name = f"self.{self.function.name}" if self.cls else self.function.name
        for call in ast.walk(self.cls or self.module) if not self.function.decorator_list else ():
            if isinstance(call, ast.Call) and ast.unparse(call.func) == name:
                given = dict(zip(listed[bool(self.cls) :], call.args, strict=False))
                given |= {keyword.arg: keyword.value for keyword in call.keywords}
                if not any(isinstance(one, ast.Starred) for one in call.args):
                    yield from ((given[one], call) for one in wanted if one in given)


def parameters_of(function: Function) -> list[str]:
    return [one.arg for one in ast.walk(function.args) if isinstance(one, ast.arg)]


def binds(node: ast.AST, name: str) -> bool:
    for part in ast.walk(node):
        if isinstance(part, ast.Name) and part.id == name and not isinstance(part.ctx, ast.Load):
            return True
        if part is not node and name == (
            getattr(part, "asname", None) or getattr(part, "name", None)
        ):
            return True
    return False


def only_binding(module: ast.Module, name: str) -> ast.stmt | None:
    found = [
        node
        for node in module.body
        if (node.name == name if isinstance(node, Function | ast.ClassDef) else binds(node, name))
    ]
    return found[0] if len(found) == 1 else None


def lineage(outer: ast.AST, inner: ast.AST) -> Iterator[tuple[ast.AST, list, int]]:
    """From the inside out: each statement around `inner`, its block, and where in that it is."""
    for block in (getattr(outer, name, []) for name in BLOCKS):
        for index, child in enumerate(block):
            if any(part is inner for part in ast.walk(child)):
                yield from lineage(child, inner)
                yield outer, block, index


def last_assignment(function: ast.AST, node: ast.AST, name: str) -> ast.Assign | None:
    """The one that always runs before `node`, with no other write between."""
    for _, block, index in lineage(function, node):
        for earlier in reversed(block[:index]):
            if binds(earlier, name):
                is_plain = (
                    isinstance(earlier, ast.Assign) and ast.unparse(earlier.targets[0]) == name
                )
                return earlier if is_plain else None
        if binds(block[index], name) and block[index] is not node:
            return None
    return None


def returns(function: ast.AST) -> list[ast.Return]:
    found, pending = [], list(function.body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Return) and node.value:
            found.append(node)
        elif not isinstance(node, Function | ast.ClassDef):
            pending += (child for name in BLOCKS for child in getattr(node, name, ()))
    return found


def _assignments(sink: Sink) -> Iterator[ast.Assign]:
    return filter(None, (last_assignment(sink.function, sink.node, n) for n in sink.names))


def _lists(sink: Sink) -> list[str]:
    return [
        ast.unparse(a.targets[0])
        for a in _assignments(sink)
        if isinstance(a.value, _LISTS | ast.Call)
    ]


def _guards(sink: Sink) -> Iterator[ast.If]:
    for _, block, index in lineage(sink.function, sink.node):
        for node in block[:index]:
            if isinstance(node, ast.If) and isinstance(node.body[-1], _LEAVING):
                yield node


def _fields(sink: Sink) -> list[str]:
    called = {call.func for call in sink.reads(ast.Call)}
    reads = (ast.unparse(one) for one in sink.reads(ast.Attribute) if one not in called)
    return sorted({one for one in reads if sink.cls and one.rpartition(".")[0] == "self"})


def _helpers(sink: Sink, *, imported: bool) -> Iterator[tuple[str, ast.AST]]:
    """The functions whose results it uses."""
    called = {ast.unparse(call.func) for call in sink.reads(ast.Call) if not _is_whole(sink, call)}
    for path, node in sink.definitions(imported=imported):
        if isinstance(node, Function) and node.name in called:
            yield path, node
    for node in sink.cls.body if sink.cls and not imported else ():
        if (
            isinstance(node, Function)
            and f"self.{node.name}" in called
            and node is not sink.function
        ):
            yield sink.path, node


def _is_whole(sink: Sink, call: ast.Call) -> bool:
    value = sink.node.value if isinstance(sink.node, ast.Expr) else None
    return call is (value.value if isinstance(value, ast.Await) else value)


def _earlier_local(sink: Sink) -> Iterator[Taint]:
    for first in _assignments(sink):
        for name in sink.reads(ast.Name, first) if not sink.reads(ast.comprehension, first) else ():
            if second := last_assignment(sink.function, first, name.id):
                yield sink.wrap(second.value)


def _loop(sink: Sink) -> Iterator[Taint]:
    for node, block, index in lineage(sink.function, sink.node):
        if isinstance(node, ast.For | ast.While) and block is node.body and index < len(block) - 1:
            names = (n for n in sink.names if n not in sink.outer_names and not binds(node, n))
            if not isinstance(block[-1], _LEAVING | ast.Break):
                yield from (sink.insert(block[-1], f"{name} = input()") for name in names)


def _conditions(sink: Sink) -> Iterator[Taint]:
    for node, _, _ in lineage(sink.function, sink.node):
        if isinstance(node, ast.If | ast.While):
            yield sink.wrap(node.test, form="not {}")


def _field(sink: Sink) -> Iterator[Taint]:
    for method in sink.cls.body if sink.cls else ():
        for node in (
            ast.walk(method) if isinstance(method, Function) and method is not sink.function else ()
        ):
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in _fields(sink):
                yield sink.wrap(node.value)


def _constants(sink: Sink, *, imported: bool) -> Iterator[Taint]:
    for path, node in sink.definitions(imported=imported):
        if isinstance(node, ast.Assign) and not isinstance(node.value, ast.Lambda):
            yield sink.wrap(node.value, path)


def _new_global(sink: Sink) -> Iterator[Taint]:
    for name in sink.outer_names:
        if isinstance(only_binding(sink.module, name), ast.Assign):
            yield sink.append(f"def later():\n    global {name}\n    {name} = input()\n")


def _results(sink: Sink, *, imported: bool) -> Iterator[Taint]:
    for path, helper in _helpers(sink, imported=imported):
        yield from (sink.wrap(node.value, path) for node in returns(helper))


def _inside_helper(sink: Sink) -> Iterator[Taint]:
    for path, helper in (*_helpers(sink, imported=False), *_helpers(sink, imported=True)):
        for node in returns(helper):
            for name in (
                sink.reads(ast.Name, node) if not sink.reads(ast.comprehension, node) else ()
            ):
                if found := last_assignment(helper, node, name.id):
                    yield sink.wrap(found.value, path)


def _new_caller(sink: Sink) -> Iterator[Taint]:
    if any(n in sink.parameters and not binds(sink.function, n) for n in sink.names):
        owner = f"{sink.cls.name}()." if sink.cls else ""
        yield sink.append(f"def later(given):\n    {owner}{sink.function.name}(*given)\n")


def _inside_caller(sink: Sink) -> Iterator[Taint]:
    for argument, call in sink.calls():
        for caller in (sink.cls or sink.module).body:
            is_local = isinstance(argument, ast.Name) and isinstance(caller, Function)
            if is_local and (found := last_assignment(caller, call, argument.id)):
                yield sink.wrap(found.value)


def _second_helper(sink: Sink) -> Iterator[Taint]:
    for path, helper in (*_helpers(sink, imported=False), *_helpers(sink, imported=True)):
        for call in (call for node in returns(helper) for call in sink.reads(ast.Call, node)):
            inner = only_binding(sink.root(path), ast.unparse(call.func))
            if isinstance(inner, Function) and not binds(helper, inner.name):
                yield from (sink.wrap(node.value, path) for node in returns(inner))


def _helper_condition(sink: Sink) -> Iterator[Taint]:
    for path, helper in (*_helpers(sink, imported=False), *_helpers(sink, imported=True)):
        for node, _, _ in (one for last in returns(helper) for one in lineage(helper, last)):
            if isinstance(node, ast.If):
                yield sink.wrap(node.test, path, "not {}")


def _second_caller(sink: Sink) -> Iterator[Taint]:
    for argument, call in sink.calls():
        for caller in (sink.cls or sink.module).body if isinstance(argument, ast.Name) else ():
            if isinstance(caller, Function) and call in ast.walk(caller):
                outer = copy.copy(sink)
                outer.function, outer.names = caller, [argument.id]
                outer.parameters = parameters_of(caller)
                yield from (sink.wrap(given) for given, _ in outer.calls())


def _third_file(sink: Sink) -> Iterator[Taint]:
    for path, node in (*sink.definitions(imported=False), *sink.definitions(imported=True)):
        if isinstance(node, ast.Assign) and isinstance(name := node.targets[0], ast.Name):
            module = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            text = f"import {module} as other\nother.{name.id} = input()\n"
            yield Taint("later.py", (1, 0), (1, 0), text)


def _guard_helper(sink: Sink) -> Iterator[Taint]:
    around = (node for node, _, _ in lineage(sink.function, sink.node) if isinstance(node, ast.If))
    for part in (part for node in (*around, *_guards(sink)) for part in ast.walk(node.test)):
        if isinstance(part, ast.Call) and not binds(sink.function, name := ast.unparse(part.func)):
            helper = only_binding(sink.module, name)
            if isinstance(helper, Function) and name not in sink.parameters:
                yield from (sink.wrap(node.value) for node in returns(helper))


def _before(names: Callable[[Sink], list[str]], *lines: str) -> Callable[[Sink], Iterator[Taint]]:
    return lambda sink: (
        sink.insert(sink.node, *(line.format(name) for line in lines)) for name in names(sink)
    )


def _locals(sink: Sink) -> list[str]:
    return [name for name in sink.names if name not in sink.outer_names]


TAINTS: dict[str, Callable[[Sink], Iterator[Taint]]] = {
    "local": lambda sink: (sink.wrap(node.value) for node in _assignments(sink)),
    "earlier-local": _earlier_local,
    "new-write": _before(_locals, "{0} += input()"),
    "in-place": _before(_lists, "{0}.append(input())"),
    "alias": _before(_lists, "same = {0}", "same[0] = input()"),
    "loop": _loop,
    "condition": _conditions,
    "guard": lambda sink: (sink.wrap(node.test, form="False and {}") for node in _guards(sink)),
    "guard-goes": lambda sink: (sink.wrap(node.body[-1], form="pass") for node in _guards(sink)),
    "guard-call": _before(lambda _: [""], "require_admin()"),
    "decorator": lambda sink: (sink.wrap(node) for node in sink.function.decorator_list),
    "field": _field,
    "new-field-write": lambda sink: (
        sink.insert(sink.function, "def later(self):", f"    {name} = input()")
        for name in _fields(sink)
    ),
    "global": lambda sink: _constants(sink, imported=False),
    "new-global-write": _new_global,
    "imported-constant": lambda sink: _constants(sink, imported=True),
    "return": lambda sink: _results(sink, imported=False),
    "imported-return": lambda sink: _results(sink, imported=True),
    "inside-helper": _inside_helper,
    "caller": lambda sink: (sink.wrap(argument) for argument, _ in sink.calls()),
    "new-caller": _new_caller,
    "inside-caller": _inside_caller,
    "guard-helper": _guard_helper,
    "second-helper": _second_helper,
    "helper-condition": _helper_condition,
    "second-caller": _second_caller,
    "third-file": _third_file,
}
