import pytest

from reef_lsp.index.project.guards import is_guard

RULE = "auth/missing-guard"
EXPRESS = "import express from 'express';\nconst router = express.Router();\n"


def express(*routes):
    return {"routes.js": EXPRESS + "\n".join(f"router.{route}" for route in routes)}


def test_flask(flags):
    source = """
        from flask import Flask
        app = Flask(__name__)

        @app.get("/orders")
        @login_required
        def orders(): ...

        @app.route("/orders/<id>", methods=["GET", "POST"])
        @login_required
        def order(id): ...

        @app.post("/orders/<id>/status")  # HERE
        @limiter.limit("1/second")
        def set_status(id): ...

        @app.get("/")
        def front(): ...
    """
    assert flags(RULE, {"app.py": source}) == [
        "POST /orders/<id>/status has no guard, "
        "but `login_required` guards 2 of the 2 routes beside it"
    ]


def test_fastapi_where_a_database_session_is_no_guard(flags):
    source = """
        from fastapi import APIRouter, Depends
        router = APIRouter(prefix="/items")

        @router.get("/")
        def items(user=Depends(get_current_user)): ...

        @router.post("/", dependencies=[Depends(require_admin)])
        def create(): ...

        @router.delete("/{id}")  # HERE
        def remove(id, db=Depends(get_session)): ...
    """
    flags(RULE, {"items.py": source})


@pytest.mark.parametrize(
    ("views", "mark"),
    [
        ("def export(request): ...", "# HERE"),
        ("from accounts import login_required\n@login_required\ndef export(request): ...", ""),
    ],
)
def test_django_where_the_view_may_carry_its_guard(flags, views, mark):
    urls = f"""
        from django.urls import path
        from . import views
        urlpatterns = [
            path("orders/", login_required(views.orders)),
            path("invoices/", login_required(views.invoices)),
            path("export/", views.export),  {mark}
            path("admin/", admin.site.urls),
        ]
    """
    flags(RULE, {"shop/__init__.py": "", "shop/urls.py": urls, "shop/views.py": views})


def test_next_routes_are_siblings_across_files(flags):
    guarded = "export async function GET() { const session = await auth(); }"
    files = {f"app/api/{name}/route.ts": guarded for name in ("orders", "invoices")}
    files["app/api/users/[id]/route.ts"] = "export async function DELETE() {} // HERE"
    files["app/api/auth/[...all]/route.ts"] = "export async function POST() {}"
    flags(RULE, files)


GUARDED = ("get('/a', requireAuth, a)", "post('/b', requireAuth, b)")


def test_express_where_open_routes_do_not_outvote_the_guarded(flags):
    paths = ("/login", "/api/v1/health", "/webhooks/stripe", "/status", "/forgot-password")
    open_routes = (f"post('{path}', handler)" for path in paths)
    flags(RULE, express(*GUARDED, *open_routes, "get('/', list) // HERE"))


@pytest.mark.parametrize("path", ["/users/:login", "/authors", "/admin/publications"])
def test_a_path_that_only_resembles_an_open_one(flags, path):
    flags(RULE, express(*GUARDED, f"get('{path}', c) // HERE"))


@pytest.mark.parametrize(
    "routes",
    [
        (GUARDED[0], "get('/c', c)"),
        (*GUARDED, "get('/c', c)", "get('/d', d)", "post('/e', e)"),
        (*GUARDED, "get('/c', verifyToken, c)"),
        (*GUARDED, "get('/c', allowAnonymous, c)"),
        (*GUARDED, "use(requireAuth)", "get('/c', c)"),
        ("get('/a', cors(), a)", "get('/b', cors(), b)", "get('/c', c)"),
    ],
    ids=["one sibling", "no habit", "another guard", "open on purpose", "router's", "no guards"],
)
def test_sound_routers(flags, routes):
    flags(RULE, express(*routes))


def test_where_anyone_may_read_a_write_is_compared_with_writes(flags):
    reads = [f"get('/posts/{name}', read)" for name in "abc"]
    writes = [f"post('/posts/{name}', requireAuth, write)" for name in "abcdef"]
    flags(RULE, express(*reads, *writes, "delete('/posts/:id', remove) // HERE"))


def test_what_looks_like_a_guard():
    guards = "jwt_required isAuthenticated passport.authenticate LoginRequiredMixin IsAdminUser"
    guards += " CurrentUser getServerSession auth.api.getSession verify_api_key members_only"
    others = "csrf_exempt require_POST get_db upload.single validateBody login_not_required author"
    assert all(map(is_guard, guards.split()))
    assert not any(map(is_guard, others.split()))


def test_django_views_in_another_module(flags):
    urls = """
        from django.urls import path
        from . import views
        urlpatterns = [
            path("list/", views.listing),
            path("new/", views.new),
            path("edit/", views.Edit.as_view()),
            path("drop/", views.drop),  # HERE
        ]
    """
    views = """
        from django.contrib.auth.decorators import login_required
        @login_required
        def listing(request): ...
        @login_required
        def new(request): ...
        class Edit(LoginRequiredMixin, View): ...
        def drop(request): ...
    """
    flags("auth/missing-guard", {"blog/urls.py": urls, "blog/views.py": views})


@pytest.mark.parametrize(("use", "mark"), [("requireAuth", ""), ("passport.session()", "// HERE")])
def test_a_guard_on_the_mount_covers_the_router(flags, use, mark):
    app = f'const app = express(); app.use({use}); app.use("/orders", require("./orders"));'
    orders = f"""
        const router = express.Router();
        router.post("/a", requireAdmin, (req, res) => {{}});
        router.post("/b", requireAdmin, (req, res) => {{}});
        router.post("/c", (req, res) => {{}}); {mark}
        module.exports = router;
    """
    flags("auth/missing-guard", {"app.js": app, "orders.js": orders})


def test_a_page_is_no_sibling_of_an_api(flags):
    checks = ("requireUser", "authorize", "validateAndAuthenticateRequest")
    files = {f"app/api/{c}/route.ts": f"export function POST(r) {{ {c}(r) }}" for c in checks}
    files["app/api/drop/route.ts"] = "export function POST(r) {} // HERE"
    files["app/shop/page.tsx"] = "export default function Shop() {}"
    flags("auth/missing-guard", files)


def test_an_alias_from_a_library_counts_by_its_name(flags):
    source = """
        from fastapi import APIRouter
        from library import AuthorizedReadFlow, CurrentUser, Order
        router = APIRouter()
        @router.post("/a")
        def a(user: CurrentUser): ...
        @router.post("/b")
        def b(flow: AuthorizedReadFlow): ...
        @router.post("/c")  # HERE
        def c(order: Order): ...
    """
    flags("auth/missing-guard", {"api.py": source})
