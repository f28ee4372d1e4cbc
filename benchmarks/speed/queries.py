"""Each tool that reads and runs nothing, asked of a running server with a full index."""

from functools import partial

import corpus
import servers
from table import ratio
from terminal import Bench, side_by_side

_FILE = f"django/{corpus.EDITED}"
QUERIES: list[tuple[str, dict[str, object]]] = [
    ("file_findings", {"filePath": _FILE}),
    ("project_findings", {}),
    ("finding_acks_report", {}),
    ("verification_state", {}),
    ("file_facts", {"filePath": _FILE}),
    ("project_facts", {"kind": "route"}),
    ("find_references", {"symbol": "get_object_or_404"}),
    ("reef_inspect", {"filePath": _FILE}),
    ("evidence_confidence", {"filePath": _FILE}),
    ("working_tree_overlay", {}),
    ("project_index_status", {}),
    ("reef_scout", {"query": "where are querysets ordered"}),
    ("cross_search", {"term": "order_by"}),
    ("context_packet", {"request": "fix the ordering of querysets"}),
    ("repo_map", {}),
    ("project_conventions", {}),
    ("project_open_loops", {}),
    ("reef_instructions", {"files": [_FILE]}),
    ("live_text_search", {"query": "order_by"}),
]


def queries(bench: Bench) -> None:
    project = bench.django()
    with servers.reef_server(project) as editor:
        servers.query(editor, "project_index_refresh", {})
        editor.settle()
        for name, arguments in QUERIES:
            ask = partial(servers.query, editor, name, arguments)
            ask()
            ratio(f"Warm `{name}`", side_by_side(ask, project.lint, bench.rounds(21)), "lint", 1)
