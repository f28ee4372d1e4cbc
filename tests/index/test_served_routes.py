"""A route's whole path and guards, where other files have a part in them."""

import pytest

EXPRESS = {
    "srv/app.js": """
        const express = require("express");
        const admin = require("./admin");
        const app = express();
        app.use("/api", admin);
        app.use("/api/orders", requireAuth, require("./orders"));
        """,
    "srv/admin.js": """
        const router = require("express").Router();
        router.get("/stats", (req, res) => {});
        module.exports = router;
        """,
    "srv/orders.js": """
        const router = require("express").Router();
        router.get("/", (req, res) => {});
        module.exports = router;
        """,
}
HONO = {
    "srv/app.ts": """
        import { Hono } from "hono";
        import { books as shelf, logger } from "./books";
        const app = new Hono().basePath("/v1");
        app.use("/books/*", jwt());
        app.use("/books", onlyThatPath);
        app.use("/logged", logger);
        app.route("/books", shelf);
        """,
    "srv/books.ts": """
        import { Hono } from "hono";
        export const books = new Hono().get("/:id", (c) => c.text(""));
        export const logger = (c, next) => next();
        """,
}
FASTAPI = {
    "srv/main.py": """
        from fastapi import APIRouter, Depends, FastAPI
        from srv.api import items_router
        v1 = APIRouter(prefix="/v1")
        v1.include_router(items_router, dependencies=[Depends(throttle)])
        app = FastAPI()
        app.include_router(v1, prefix="/api")
        """,
    "srv/api/__init__.py": "from .items import router as items_router\n",
    "srv/api/deps.py": """
        from fastapi import Depends
        def readable_flow(user=Depends(current_user)): ...
        Flow = Annotated[dict, Depends(readable_flow)]
        """,
    "srv/api/items.py": """
        from fastapi import APIRouter
        from .deps import Flow
        router = APIRouter(prefix="/items")
        @router.get("/{id}")
        def read(flow: Flow): ...
        """,
}
FLASK = {
    "srv/app.py": """
        from flask import Flask
        from srv import shop
        def create_app():
            app = Flask(__name__)
            app.register_blueprint(shop.bp, url_prefix="/store")
        """,
    "srv/shop/__init__.py": """
        from flask import Blueprint
        bp = Blueprint("shop", __name__, url_prefix="/shop")
        bp.before_request(require_login)
        """,
    "srv/shop/cart.py": """
        from srv.shop import bp
        @bp.route("/cart")
        def cart(): ...
        """,
}
DJANGO = {
    "srv/urls.py": """
        from django.urls import include, path
        urlpatterns = [path("blog/", include("srv.blog.urls"))]
        """,
    "srv/blog/urls.py": """
        from django.urls import path
        from . import feeds, views as v
        urlpatterns = [path("new/", v.new), path("edit/", v.Edit.as_view()), path("rss", feeds.new)]
        """,
    "srv/blog/feeds.py": "def new(request): ...\n",
    "srv/blog/base.py": "class Private(LoginRequiredMixin, View): ...\n",
    "srv/blog/views.py": """
        from .base import Private
        @login_required
        def new(request): ...
        class Edit(Private): ...
        """,
}
CASES = {
    "express": (EXPRESS, {"/api/stats": [], "/api/orders": ["requireAuth"]}),
    "hono": (HONO, {"/v1/books/:id": ["jwt"]}),
    "fastapi": (FASTAPI, {"/api/v1/items/{id}": ["throttle", "readable_flow", "current_user"]}),
    "flask": (FLASK, {"/store/cart": ["require_login"]}),
    "django": (
        DJANGO,
        {"/blog/new/": ["login_required"], "/blog/edit/": ["LoginRequiredMixin"], "/blog/rss": []},
    ),
}


def indexed(server, project, files):
    for path, text in files.items():
        project.write(path, text)
    server("project_index_refresh")


def served(server, path):
    facts = server("file_facts", filePath=path, kind="route")["facts"]
    return [each for fact in facts for each in fact["value"].get("served", ())]


@pytest.mark.parametrize(("files", "expected"), CASES.values(), ids=CASES)
def test_other_files_add_prefixes_and_guards(server, project, files, expected):
    indexed(server, project, files)
    assert {each["path"]: list(each["guards"]) for each in served(server, "srv")} == expected


def test_a_search_finds_the_whole_path(server, project):
    indexed(server, project, EXPRESS)
    [match] = server("cross_search", term="GET /api/orders")["matches"]
    assert (match["subjectId"], match["match"]) == ("srv/orders.js", "exact")


def test_what_another_file_adds_goes_stale_with_that_file(server, project):
    indexed(server, project, EXPRESS)
    [before] = served(server, "srv/orders.js")
    assert (list(before["files"]), before["freshness"]) == (["srv/app.js"], "fresh_indexed")
    project.write("srv/app.js", EXPRESS["srv/app.js"].replace("requireAuth, ", ""))
    assert served(server, "srv/orders.js") == [before | {"freshness": "stale"}]
    fresh = server(
        "file_facts", filePath="srv/orders.js", kind="route", freshnessPolicy="require_fresh"
    )
    assert [list(each["guards"]) for each in fresh["facts"][0]["value"]["served"]] == [[]]


def test_routers_that_mount_each_other_come_to_an_end(server, project):
    ring = """
        const router = require("express").Router();
        router.get("/x", (req, res) => {});
        router.use("/again", require("./%s"));
        module.exports = router;
        """
    indexed(server, project, {"srv/a.js": ring % "b", "srv/b.js": ring % "a"})
    assert [each["path"] for each in served(server, "srv/a.js")] == ["/again/again/x"]


def test_a_router_that_is_mounted_very_often_is_followed_to_the_first_sixteen(server, project):
    mounts = "".join(f'app.use("/{n}", require("./orders"));\n' for n in range(300))
    indexed(server, project, EXPRESS | {"srv/app.js": f"const app = express();\n{mounts}"})
    paths = [each["path"] for each in served(server, "srv/orders.js")]
    assert paths == [f"/{n}" for n in range(16)]
