"""A read-only session with the PostgreSQL that a URL names. No error repeats any of the URL."""

import contextlib
import getpass
import os
import socket
import ssl
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from pg8000.exceptions import DatabaseError, InterfaceError
from pg8000.native import Connection

from reef_lsp.model.errors import ReefError

_SECONDS = 10
_REFUSALS = {
    "28": "it refused the user or the password",
    "3D": "it has no such database",
    "42501": "the user lacks a permission",
    "53": "it has no connection or memory to spare",
    "55P03": "its catalog is locked",
    "57014": "it took too long",
    "57": "it is starting or stopping",
}

Query = Callable[[str], list[list[Any]]]


@contextlib.contextmanager
def read_only(location: str) -> Iterator[Query]:
    """`location` is the URL less its scheme."""
    options = _options(location)
    try:
        connection: Any = Connection(**options)  # type: ignore[no-untyped-call]
        try:
            # Set for the transaction, not the session, which a pooler may hand to others.
            connection.run("START TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            connection.run(f"SET LOCAL statement_timeout = {int(options['timeout'] * 1000)}")
            connection.run("SET LOCAL search_path = pg_catalog")
            yield connection.run
        finally:
            with contextlib.suppress(InterfaceError, OSError):
                connection.close()
    except ReefError:
        raise
    except Exception as error:  # pg8000 fails in many ways on a server that is not PostgreSQL
        raise ReefError(
            f"PostgreSQL could not be read: {_cause(error)}",
            "Check that it is running, and the URL in REEF_DATABASE_URL or DATABASE_URL.",
        ) from None


def _options(location: str) -> dict[str, Any]:
    try:
        url = urlsplit(f"postgresql:{location}")
        query = dict(parse_qsl(url.query))
        # An unescaped `/`, `?` or `#` in a password would make a host out of the user's name.
        if not location.startswith("//") or "@" in url.path + url.fragment + "".join(query):
            raise ValueError
        user = unquote(url.username or "") or query.get("user") or os.environ.get("PGUSER")
        host = query.get("host") or unquote(url.netloc.rpartition("@")[2].rpartition(":")[0])
        host = host if host.startswith("/") or "host" in query else unquote(url.hostname or "")
        port = int(query.get("port") or url.port or os.environ.get("PGPORT") or 5432)
        host = host or os.environ.get("PGHOST") or "localhost"
        password = unquote(url.password or "") or query.get("password")
        return {
            "user": user or getpass.getuser(),
            "password": password or os.environ.get("PGPASSWORD"),
            "database": unquote(url.path[1:]) or query.get("dbname"),
            "timeout": min(max(int(query.get("connect_timeout", _SECONDS)), 1), 60),
            "application_name": "reef",
            **(
                {"unix_sock": f"{host}/.s.PGSQL.{port}", "ssl_context": False}
                if host.startswith("/")
                else {"host": host, "port": port, "ssl_context": _encryption(query)}
            ),
        }
    except (ValueError, KeyError, OSError):
        raise ReefError(
            "the PostgreSQL URL is malformed, or names a certificate that cannot be read",
            "Write postgresql://USER:PASSWORD@HOST:PORT/NAME, and percent-encode the password.",
        ) from None


def _encryption(query: dict[str, str]) -> ssl.SSLContext | bool | None:
    mode = query.get("sslmode") or query.get("ssl") or os.environ.get("PGSSLMODE") or "prefer"
    if mode not in ("verify-ca", "verify-full"):
        off, on = ("disable", "false"), ("require", "true", "no-verify")
        choices = {"allow": None, "prefer": None} | dict.fromkeys(off, False)
        return (choices | dict.fromkeys(on, True))[mode]
    authority = query.get("sslrootcert")
    context = ssl.create_default_context(cafile=None if authority == "system" else authority)
    context.check_hostname = mode == "verify-full"
    return context


def _cause(error: BaseException) -> str:
    """In Reef's own words, since those of the server and the driver quote the URL's parts."""
    if isinstance(error, DatabaseError) and error.args and isinstance(error.args[0], dict):
        state = str(error.args[0].get("C", ""))[:5]
        return _REFUSALS.get(state) or _REFUSALS.get(state[:2]) or f"it gave the error {state}"
    root = error.__cause__ or error
    if isinstance(root, TimeoutError):
        return "it did not answer in time"
    if isinstance(root, socket.gaierror):
        return "its host is unknown"
    if isinstance(root, ssl.SSLError) or "SSL" in str(error):
        return "no encrypted connection could be made as `sslmode` asks"
    if isinstance(root, ConnectionRefusedError | FileNotFoundError):
        return "nothing listens at that address"
    if "password" in str(error) or isinstance(error, AttributeError):
        return "it asks for a password, or for a way to log in that Reef lacks"
    return "the connection broke, or what answered is not PostgreSQL"
