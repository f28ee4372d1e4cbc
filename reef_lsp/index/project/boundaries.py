"""Which JavaScript modules run in a browser, and which can run only on a server."""

import re
from typing import NamedTuple

from reef_lsp.index.file_facts import FileFacts, Import

SCRIPT_LANGUAGES = ("javascript", "typescript", "tsx")
_DECLARATIONS = ("server-only", "next/headers", "$env/static/private", "$env/dynamic/private")
_SERVER_MODULES = {
    *_DECLARATIONS,
    *("fs", "fs/promises", "child_process", "net", "tls", "dns", "cluster", "worker_threads"),
    *("pg", "postgres", "mysql", "mysql2", "mysql2/promise", "better-sqlite3", "sqlite3"),
    *("mongodb", "ioredis", "redis", "nodemailer", "firebase-admin", "bcrypt"),
}
_SERVER_NAME = re.compile(r"\.server(\.[cm]?[jt]sx?$|/)")
_CLIENT_NAME = re.compile(r"\.client\.[jt]sx$|(^|/)\.client/")


class Side(NamedTuple):
    """Why a module belongs to one side."""

    reason: str  # completes "it ..."
    line: int = 1
    declared: bool = True  # and not only inferred from the libraries that it uses


def client_side(path: str, facts: FileFacts) -> Side | None:
    if "use client" in facts.directives:
        return Side('starts with "use client"')
    if _CLIENT_NAME.search(path):
        return Side("is named `.client`")
    marks = (one for one in facts.imports if one.module == "client-only")
    return next((Side("imports `client-only`", one.span.line) for one in marks), None)


def server_side(path: str, facts: FileFacts) -> Side | None:
    if facts.language not in SCRIPT_LANGUAGES or is_action(facts):
        return None
    if _SERVER_NAME.search(path):
        return Side("is named `.server`")
    sides = [
        Side(f"imports `{one.module}`", one.span.line, one.module in _DECLARATIONS)
        for one in filter(needs_server, facts.imports)
    ]
    return max(sides, key=lambda side: side.declared, default=None)


def is_action(facts: FileFacts) -> bool:
    """A browser gets only stubs that call such a module."""
    return "use server" in facts.directives


def needs_server(one: Import) -> bool:
    if one.type_only:
        return False
    return one.module.removeprefix("node:") in _SERVER_MODULES or (
        one.module == "@prisma/client" and "PrismaClient" in one.names
    )
