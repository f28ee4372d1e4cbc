"""Guards that are known by what they do, and those that stand before a whole site."""

import pytest

RULE = "auth/missing-guard"
HELPERS = """
    export async function loadProfile() {
      const user = (await supabase.auth.getUser()).data.user;
      if (!user) throw new Error("No user");
    }
    export async function myChats() { await loadProfile(); }
    export function checkApiKey(key) { if (key === null || key === "") throw new Error("No key"); }
    export function hasApiKey(key) { return key != null && key.length > 0; }
    export function verifyApiKey(key) { if (key !== KEY) throw new Error("Wrong key"); }
    export function checkSecret(key) { if (!key) return false; return key === KEY; }
    export function caller(req) { return req.headers.get("authorization"); }
    export function upstream() { return fetch(URL, { headers: { Authorization: KEY } }); }
"""


def routes(**bodies):
    names = (
        "loadProfile, myChats, checkApiKey, hasApiKey, verifyApiKey, checkSecret, caller, upstream"
    )
    head = f'import {{ {names} }} from "../../../lib";\nexport async function POST(req)'
    return {"lib.ts": HELPERS} | {
        f"app/api/{name}/route.ts": f"{head} {{{mark}\n{body}\n}}"
        for name, body in bodies.items()
        for mark in [" // HERE" * name.startswith("open")]
    }


@pytest.mark.parametrize(
    "body",
    ["checkApiKey(KEY)", "hasApiKey(KEY)", "upstream()", "caller(req)", "// await loadProfile()"],
)
def test_what_keeps_nobody_out(flags, body):
    guarded = routes(
        a="await loadProfile(); checkApiKey(KEY)",
        b="await loadProfile()",
        c="await myChats()",
        d="verifyApiKey(given)",
        e="if (!caller(req)) return new Response('', { status: 401 })",
        f="if (!checkSecret(given)) return new Response('', { status: 401 })",
        open=body,
    )
    assert "`loadProfile` guards 2 of the 6" in flags(RULE, guarded)[0]


def test_python_dependencies_and_handlers_that_hand_on(flags):
    deps = """
        def organization(request):
            token = request.headers.get("Authorization")
            if not token:
                raise HTTPException(status_code=401)
    """
    api = """
        from fastapi import APIRouter, Depends
        from deps import organization
        router = APIRouter()
        @router.get("/a")
        def a(org=Depends(organization)): ...
        @router.get("/b")
        def b(request): organization(request)
        @router.get("/c")
        def c(request): b(request)
        @router.get("/d")  # HERE
        def d(request): ...
    """
    flags(RULE, {"deps.py": deps, "api.py": api})


DENY = "return NextResponse.redirect(new URL('/login', req.url));"
ASK = """export async function middleware(req) {
    const path = req.nextUrl.pathname, user = await auth();"""


@pytest.mark.parametrize(
    "middleware",
    [
        f"{ASK} if (!user) {DENY} }}\nexport const config = {{ matcher: '/api/inside/:path*' }}",
        f"{ASK} if (!user) {DENY} }}\nexport const config = {{ matcher: ['/((?!api/open).*)'] }}",
        f"{ASK} if (path.startsWith('/api/open')) return; if (!user) {DENY} }}",
        f"const FREE = ['/api/open'];\n{ASK} if (!user && !FREE.includes(path)) {DENY} }}",
        """const isKept = createRouteMatcher(['/api/inside(.*)']);
        export default clerkMiddleware(async (auth, req) => {
            if (isKept(req)) await auth.protect() })""",
        """export { default } from "next-auth/middleware";
        export const config = { matcher: ["/api/inside"] }""",
    ],
    ids=["matcher", "pattern", "early return", "list", "Clerk", "NextAuth"],
)
def test_next_middleware_guards_the_paths_that_it_covers(flags, middleware):
    files = routes(a="await auth()", b="await auth()", inside="", open="")
    flags(RULE, files | {"middleware.ts": middleware})


def test_middleware_that_refuses_nobody_or_cannot_cover_an_action(flags):
    files = routes(a="await auth()", b="await auth()", open="")
    flags(RULE, files | {"middleware.ts": f"{ASK} return NextResponse.next(); }}"})
    pages = {f"app/{name}/page.tsx": "export default function P() {}" for name in "abcd"}
    flags(
        RULE,
        pages
        | {
            "proxy.ts": f"{ASK} if (path === '/d') return; if (!user) {DENY} }}".replace(
                "middleware", "proxy"
            )
        },
    )
    actions = """
        "use server";
        export async function a() { await requireUser(); }
        export async function b() { await requireUser(); }
        export async function signIn() {}
        export async function wipe() {} // HERE
    """
    flags(RULE, {"app/actions.ts": actions, "middleware.ts": f"{ASK} if (!user) {DENY} }}"})


@pytest.mark.parametrize(
    ("entry", "mark"),
    [
        ("django.contrib.auth.middleware.AuthenticationMiddleware", "# HERE"),
        ("django.contrib.auth.middleware.LoginRequiredMiddleware", ""),
        ("site.gate.Gate", ""),
        ("site.gate.StaffGate", "# HERE"),
    ],
)
def test_djangos_middleware(flags, entry, mark):
    gate = """
        class Gate:
            def __call__(self, request):
                if not request.user.is_authenticated:
                    return redirect("login")
        class StaffGate:
            def __call__(self, request):
                if request.path.startswith("/staff/") and not request.user.is_staff:
                    raise PermissionDenied
    """
    urls = f"""
        from django.urls import path
        def a(request): ...
        urlpatterns = [
            path("a/", login_required(a)),
            path("b/", login_required(a)),
            path("c/", a),  {mark}
        ]
    """
    settings = f"MIDDLEWARE = ['{entry}']"
    flags(RULE, {"site/settings.py": settings, "site/gate.py": gate, "site/urls.py": urls})


def test_a_route_is_also_compared_with_its_prefix_and_its_folder(flags):
    def router(*lines):
        return "const router = express.Router();\n" + "\n".join(f"router.{n}" for n in lines)

    pages = [f"get('/{name}', page)" for name in "abc"]
    tickets = [f"get('/tickets/{name}', requireAuth, h)" for name in "abcd"]
    flags(RULE, {"a.js": router(*pages, *tickets, "get('/tickets/e', h) // HERE")})
    files = {f"r/{name}.js": router(*tickets) for name in "ab"}
    flags(RULE, files | {"r/c.js": router("get('/secrets', h) // HERE")})
