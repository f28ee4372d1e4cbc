"""The frameworks in use whose routes or tables Reef does not read, known by their imports.

A model that computes its table's name is reported in the same way.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from reef_lsp.index.file_facts import FileFacts
from reef_lsp.index.project.naming import is_test

ROUTES, TABLES = "routes", "tables"

# By what is not read, the language, and then the framework: the modules that give it away.
_UNREAD = {
    (ROUTES, "python"): {
        "aiohttp": r"aiohttp\.web",
        "Starlette": r"starlette\.applications",
        "Tornado": r"tornado\.web",
        "Litestar": "litestar",
        "Falcon": "falcon",
        "Pyramid": "pyramid",
        "CherryPy": "cherrypy",
        "GraphQL": "strawberry|graphene|ariadne",
    },
    (TABLES, "python"): {
        "peewee": "peewee",
        "Tortoise ORM": "tortoise",
        "Pony": "pony",
        "Piccolo": "piccolo",
        "Prisma for Python": "prisma",
        "MongoDB": "pymongo|motor|mongoengine|beanie",
    },
    (ROUTES, "script"): {
        "NestJS": "@nestjs/common",
        "tRPC": "@trpc/server",
        "SvelteKit": r"@sveltejs/kit|\./\$types",
        "Remix": "@remix-run/(?:node|cloudflare)|@react-router/(?:dev|node)",
        "Nuxt": "nuxt|h3",
        "Astro": "astro",
        "hapi": "@hapi/hapi",
        "Elysia": "elysia",
        "AdonisJS": "@adonisjs/core",
        "TanStack Start": "@tanstack/(?:react-)?start",
        "GraphQL": "@apollo/server|apollo-server[\\w-]*|graphql-yoga",
    },
    (TABLES, "script"): {
        "TypeORM": "typeorm",
        "Sequelize": "sequelize(?:-typescript)?",
        "MikroORM": "@mikro-orm",
        "Objection": "objection",
        "MongoDB": "mongoose|mongodb",
        "Firestore": "firebase(?:-admin)?/firestore",
        "Convex": "convex/server",
    },
    (ROUTES, "other"): {
        "Go's routers": r"net/http|github\.com/(?:gin-gonic|labstack|go-chi|gofiber|gorilla/mux)",
        "Spring": r"org\.springframework\.web",
        "Jakarta REST": r"(?:jakarta|javax)\.ws\.rs",
        "Ktor": r"io\.ktor\.server",
        "ASP.NET": r"Microsoft\.AspNetCore",
        "Laravel": r"Illuminate\\(?:Http|Routing|Support\\Facades\\Route)",
        "Symfony": r"Symfony\\Component\\Routing",
        "Rails": "rails",
        "Sinatra": "sinatra",
        "Rust's routers": "axum|actix_web|rocket",
    },
    (TABLES, "other"): {
        "GORM": r"gorm\.io",
        "JPA": r"(?:jakarta|javax)\.persistence",
        "Entity Framework": r"Microsoft\.EntityFrameworkCore",
        "Eloquent": r"Illuminate\\Database",
        "Doctrine": r"Doctrine\\ORM",
        "Active Record": "active_record|rails",
        "Diesel and SeaORM": "diesel|sea_orm",
    },
}
_GROUPS = {"python": "python", "javascript": "script", "typescript": "script", "tsx": "script"}


class Unread(NamedTuple):
    name: str
    what: str  # routes or tables
    path: str  # the first file that imports it


def unread_frameworks(files: Mapping[str, FileFacts]) -> list[Unread]:
    first: dict[tuple[str, str], str] = {}
    for path, facts in sorted(files.items()):
        group = _GROUPS.get(facts.language, "other")
        for one in () if is_test(path) else facts.imports:
            is_web = one.module == "aiohttp" and "web" in one.names
            first.setdefault((group, "aiohttp.web" if is_web else one.module), path)
    found = []
    for (what, group), frameworks in _UNREAD.items():
        for name, modules in frameworks.items():
            pattern = re.compile(rf"(?:{modules})(?:$|[./:\\])")
            paths = [
                p for (own, module), p in first.items() if own == group and pattern.match(module)
            ]
            found += [Unread(name, what, min(paths))] if paths else []
    computed = [
        path for path, facts in files.items() if facts.computed_tables and not is_test(path)
    ]
    if path := min(computed, default=""):
        place = f"{path}:{files[path].computed_tables[0]}"
        found.append(Unread(f"models that compute the table's name, as at {place}", TABLES, path))
    return found
