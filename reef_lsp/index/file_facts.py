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


ACTION = "ACTION"  # as the method of a server action, whose path is its name


class PathConditions(Struct, frozen=True, array_like=True, gc=False):
    """How the paths begin to which a function limits itself."""

    only: tuple[str, ...] = ()
    exempt: tuple[str, ...] = ()
    is_unclear: bool = False  # it has a test of the path that Reef cannot read


class Conduct(Struct, frozen=True, array_like=True, gc=False):
    """What one function does about who is asking."""

    asks: str = ""  # the expression by which it reads a credential or the user
    refuses: bool = False  # a test of who is asking makes it throw, abort or redirect
    denies: bool = False  # and does so with 401, 403 or the way to the login
    calls: tuple[str, ...] = ()  # what is imported, defined in its file, or named like a check
    is_null_check: bool = False  # all that it tests is whether its arguments are empty
    paths: PathConditions | None = None


class SiteMiddleware(Struct, frozen=True, array_like=True, gc=False):
    name: str
    matchers: tuple[str, ...] = ()
    wrapper: str = ""  # the function that makes it
    is_unclear: bool = False  # which paths it covers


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
    conduct: Conduct | None = None  # of its handler
    # The rest are set by `project/wiring.py`.
    proven: tuple[str, ...] = ()  # the guards that are known by what they do
    site_guards: tuple[str, ...] = ()  # those of them that stand before the whole site
    may_have_middleware: bool = False  # that guards it, and Reef cannot tell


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
    """The loose ends by which routes, guards and models reach from one file into another."""

    borrowed: dict[str, ImportedName] = {}  # by the name that this file uses
    routers: tuple[Attachment, ...] = ()  # made here
    mounts: tuple[Attachment, ...] = ()  # of what is imported, and may be a router
    views: dict[str, RouteHandler] = {}
    functions: dict[str, Conduct] = {}
    middleware: tuple[SiteMiddleware, ...] = ()


class TableUse(Struct, frozen=True, array_like=True, gc=False):
    table: str
    operation: str  # select, insert, update, delete
    span: Span
    via: str  # sql, supabase, knex, ...
    columns: tuple[str, ...] = ()  # that it filters or joins on, or that an insert sets
    partial: bool = False  # some of the query is built elsewhere, so it may have more of them
    model: str = ""  # the model or database function by which it names the table, as written
    # These two are set by `project/tables.py`, which looks for that definition.
    defined_in: str = ""
    is_guess: bool = False


class TableModel(Struct, frozen=True, array_like=True, gc=False):
    name: str  # of the class or variable
    table: str
    via: str  # drizzle, prisma, sqlalchemy, sqlmodel, django
    span: Span
    columns: tuple[str, ...] = ()
    partial: bool = False  # it may get more columns from elsewhere


class FileFacts(Struct, frozen=True, omit_defaults=True):
    language: str = ""
    symbols: tuple[Symbol, ...] = ()
    imports: tuple[Import, ...] = ()
    exports: tuple[Export, ...] = ()
    routes: tuple[Route, ...] = ()
    table_uses: tuple[TableUse, ...] = ()
    models: tuple[TableModel, ...] = ()
    computed_tables: tuple[int, ...] = ()  # the lines where a table's name could not be read
    directives: tuple[str, ...] = ()  # "use client", "use server"
    generated: str = ""  # the words at its top that say that a program wrote it
    problem: str = ""  # why some facts may be missing: a syntax error, a limit
    wiring: Wiring = field(default_factory=Wiring)
