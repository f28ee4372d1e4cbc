"""`/usage`: what workers reported, and how often each analyzer ran. Nothing is estimated."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct
from starlette.requests import Request
from starlette.responses import Response

from reef_lsp import evidence
from reef_lsp.agents.fleet.folder import RUNS
from reef_lsp.engine import Json
from reef_lsp.web.daemon import Daemon, daemon_of


class _Run(Struct):
    outcome: str
    files: int


class _Record(Struct):
    kind: str
    subject: tuple[evidence.Ref]
    provenance: evidence.Provenance
    content: _Run


async def usage(request: Request) -> Response:
    daemon = daemon_of(request)
    return await daemon.answer(daemon.tools, lambda: _usage(daemon))


def _usage(daemon: Daemon) -> Json:
    fleets = daemon.fleets.folders_in(daemon.fleets.home)
    homes = [daemon.runs.home, *(fleet / RUNS for fleet in fleets)]
    runs = [daemon.runs.describe(it) for home in homes for it in daemon.runs.folders_in(home)]
    runs += map(daemon.fleets.describe, fleets)  # a fleet's own usage is its planner's
    used = [
        run["usage"] | {"worker": run.get("worker", "planner")} for run in runs if run.get("usage")
    ]
    return {
        "usage": _sums(used, "source"),
        "workers": _sums(used, "worker", "source"),
        "unreadable": sum(run["verdict"] == "unreadable" for run in runs),
        "analyzers": list(_analyzers(daemon)),
    }


def _sums(reports: Iterable[Json], *keys: str) -> list[Json]:
    groups = defaultdict(list)
    for report in reports:
        groups[tuple(report[key] for key in keys)].append(report)
    return [
        {
            **dict(zip(keys, names, strict=True)),
            "runs": len(used),
            "models": sorted({each["model"] for each in used if each["model"]}),
            "inputTokens": _total(each["inputTokens"] for each in used),
            "outputTokens": _total(each["outputTokens"] for each in used),
        }
        for names, used in sorted(groups.items())
    ]


def _total(figures: Iterable[int | None]) -> int | None:
    """No figure is not a zero."""
    reported = [figure for figure in figures if figure is not None]
    return sum(reported) if reported else None


def _analyzers(daemon: Daemon) -> Iterator[Json]:
    by_source = defaultdict(list)
    for data, _ in daemon.workspace.chain.entries():
        try:
            record = msgspec.json.decode(data, type=_Record)
        except (ValueError, TypeError):
            continue  # a record of another kind
        if record.kind in ("run", "ingest"):
            by_source[record.subject[0].id].append(record)
    for name, records in sorted(by_source.items()):
        yield {
            "name": name,
            "runs": len(records),
            "failed": sum(record.content.outcome == "failed" for record in records),
            "files": sum(record.content.files for record in records),
            "lastRunAt": records[-1].provenance.at,
        }
