"""`/sessions` and `/fleets`: governed work, whoever started it."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from starlette.requests import Request
from starlette.responses import FileResponse, Response

from reef_lsp.agents.applying import NotApplied, apply_recorded
from reef_lsp.agents.fleet.folder import RUNS
from reef_lsp.agents.folder import PATCH_FILE
from reef_lsp.engine import Json
from reef_lsp.evidence.seal import FolderVerdict
from reef_lsp.web.daemon import daemon_of
from reef_lsp.web.log_follower import Follower
from reef_lsp.web.replies import Refusal, query_of, reply
from reef_lsp.web.routes import starting
from reef_lsp.web.run_store import RunStore
from reef_lsp.web.streams import resumed_after, stream

_MAX_PATCH_BYTES = 400_000


class _Page(Struct, frozen=True, forbid_unknown_fields=True):
    limit: Annotated[int, Meta(ge=1)] = 100
    cursor: Annotated[int, Meta(ge=0)] = 0


async def collection(request: Request) -> Response:
    daemon, run_store = daemon_of(request), _run_store(request)
    if request.method == "POST":
        return await starting.start(request, run_store)
    page, name = query_of(request, _Page), request.scope["path"].removeprefix("/")

    def work() -> Json:
        ids, end = run_store.ids(), page.cursor + page.limit
        found = [run_store.describe(run_store.home / id_) for id_ in ids[page.cursor : end]]
        return {name: found, "total": len(ids), "nextCursor": str(end) if end < len(ids) else None}

    return await daemon.answer(daemon.records, work)


async def one(request: Request) -> Response:
    daemon = daemon_of(request)
    return await daemon.answer(
        daemon.records, lambda: _run_store(request).describe(_folder(request))
    )


async def events(request: Request) -> Response:
    daemon, after = daemon_of(request), resumed_after(request) or 0
    folder = await daemon.call(daemon.records, lambda: _folder(request))
    return stream(request, Follower(_run_store(request), folder, after).read_on)


async def verify(request: Request) -> Response:
    def work() -> Json:
        folder = _folder(request)
        if folder.is_dir():
            return _proof(_run_store(request).verify(folder))
        return _proof(FolderVerdict(problem="it has no folder to verify", unfinished=True))

    daemon = daemon_of(request)
    return await daemon.answer(daemon.records, work)


async def patch(request: Request) -> Response:
    daemon = daemon_of(request)
    return await daemon.answer(daemon.records, lambda: _patch_in(_folder(request)))


async def download(request: Request) -> Response:
    daemon = daemon_of(request)
    file = await daemon.call(daemon.records, lambda: _folder(request) / PATCH_FILE)
    if not file.is_file():
        raise Refusal(404, f"{file.parent.name} has no patch")
    return FileResponse(file, media_type="text/x-diff", filename=f"{file.parent.name}.diff")


async def apply(request: Request) -> Response:
    daemon = daemon_of(request)

    def work() -> Json:
        folder = _folder(request)
        try:
            return {"applied": apply_recorded(daemon.workspace, folder)}
        except NotApplied as error:
            raise Refusal(409, error.cause, error.remedy) from error

    return await daemon.answer(daemon.tools, work)


async def resume(request: Request) -> Response:
    daemon = daemon_of(request)

    def work() -> Json:
        folder = _folder(request)
        if not daemon.fleets.describe(folder)["resumable"]:
            raise Refusal(409, f"{folder.name} has ended, or is going on")
        starting.resume(daemon, folder.name)
        return daemon.fleets.describe(folder)

    return reply(await daemon.call(daemon.records, work), 202)


async def cancel(request: Request) -> Response:
    daemon = daemon_of(request)

    def work() -> Json:
        it = _run_store(request).describe(_folder(request))
        if not it["cancellable"]:
            raise Refusal(409, f"{it['id']} has ended, or was not started through the daemon")
        daemon.orders.cancel(it["id"])
        return it

    return reply(await daemon.call(daemon.records, work), 202)


def _run_store(request: Request) -> RunStore:
    daemon, is_in_fleet = daemon_of(request), "fleet" in request.path_params
    is_run = is_in_fleet or request.scope["path"].startswith("/sessions")
    return daemon.runs if is_run else daemon.fleets


def _folder(request: Request) -> Path:
    fleet = request.path_params.get("fleet")
    home = daemon_of(request).fleets.folder(fleet) / RUNS if fleet else None
    return _run_store(request).folder(request.path_params["id"], home)


def _patch_in(folder: Path) -> Json:
    try:
        with open(folder / PATCH_FILE, "rb") as file:
            data = file.read(_MAX_PATCH_BYTES + 1)
    except FileNotFoundError:
        return {"patch": None, "cut": False}
    text = data[:_MAX_PATCH_BYTES].decode(errors="backslashreplace")
    return {"patch": text, "cut": len(data) > _MAX_PATCH_BYTES}


def _proof(verdict: FolderVerdict) -> Json:
    return {
        "ok": verdict.ok,
        "problem": verdict.problem,
        "unfinished": verdict.unfinished,
        "needsSecret": verdict.needs_secret,
        "logs": {name: {"length": it.length, "head": it.head} for name, it in verdict.logs.items()},
        "seal": verdict.seal and verdict.seal.digest,
        "keyed": verdict.needs_secret or bool(verdict.seal and verdict.seal.keyed),
    }
