"""What one file's syntax says, with no look at any other file."""

from msgspec import Struct, field

from reef_lsp.model.report import Span


class Symbol(Struct, frozen=True, array_like=True, gc=False):
    name: str
    kind: str  # function, method, class, interface, type, enum, variable, module, ...
    span: Span  # of its name
    end_line: int  # of its whole definition
    container: str = ""  # the qualified name of what it is defined in
    signature: str = ""  # its header, on one line


class Import(Struct, frozen=True, array_like=True, gc=False):
    module: str  # as written: `.models`, `react`, `../db`
    span: Span
    names: tuple[str, ...] = ()  # as the module calls them; "*" if any of them may be used
    type_only: bool = False
    reexport: bool = False


class Export(Struct, frozen=True, array_like=True, gc=False):
    name: str  # "default" for a default export
    kind: str
    span: Span


class Route(Struct, frozen=True, array_like=True, gc=False):
    method: str  # upper case; "ANY" if it takes every method
    path: str
    span: Span
    framework: str  # flask, fastapi, django, express, hono, next
    handler: str = ""
    guards: tuple[str, ...] = ()  # decorators, middleware, dependencies and checks, by name
    router: str = ""  # the app, router or blueprint in this file that it hangs on
    partial: bool = False  # its view, in Python or Next.js, is in another file with any guards
    root: str = ""  # the outermost router around it in this file
    borrows: tuple[str, ...] = ()  # imported names whose guards are its own: a view, a dependency


class ImportedName(Struct, frozen=True, array_like=True, gc=False):
    module: str  # as one of the file's imports writes it
    name: str  # dotted, as that module calls it


class Attachment(Struct, frozen=True, array_like=True, gc=False):
    """Where the routes of the router `name` end up in this file."""

    name: str
    root: str
    prefix: str
    guards: tuple[str, ...] = ()
    replaces_prefix: bool = False  # as Flask's `url_prefix` does


class RouteHandler(Struct, frozen=True, array_like=True, gc=False):
    """A function, class or alias that another file's route may use."""

    guards: tuple[str, ...] = ()
    borrows: tuple[str, ...] = ()


class Wiring(Struct, frozen=True, omit_defaults=True):
    """The loose ends by which routes and guards reach from one file into another."""

    borrowed: dict[str, ImportedName] = {}  # by the name that this file uses
    routers: tuple[Attachment, ...] = ()  # made here
    mounts: tuple[Attachment, ...] = ()  # of what is imported, and may be a router
    views: dict[str, RouteHandler] = {}


class TableUse(Struct, frozen=True, array_like=True, gc=False):
    table: str
    operation: str  # select, insert, update, delete
    span: Span
    via: str  # sql, supabase, knex, ...
    columns: tuple[str, ...] = ()  # that it filters or joins on, or that an insert sets
    partial: bool = False  # some of the query is built elsewhere, so it may have more of them


class FileFacts(Struct, frozen=True, omit_defaults=True):
    language: str = ""
    symbols: tuple[Symbol, ...] = ()
    imports: tuple[Import, ...] = ()
    exports: tuple[Export, ...] = ()
    routes: tuple[Route, ...] = ()
    table_uses: tuple[TableUse, ...] = ()
    directives: tuple[str, ...] = ()  # "use client", "use server"
    generated: str = ""  # the words at its top that say that a program wrote it
    problem: str = ""  # why some facts may be missing: a syntax error, a limit
    wiring: Wiring = field(default_factory=Wiring)
