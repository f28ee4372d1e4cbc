"""The tool that tells what a project habitually does."""

from typing import Any

from reef_lsp.engine.wire import Json
from reef_lsp.model.convention import Convention
from reef_lsp.tools.tool import Tool


def convention_json(convention: Convention) -> Json:
    return {
        "kind": convention.kind,
        "name": convention.name,
        "summary": convention.summary,
        "count": convention.count,
        "outOf": convention.out_of,
        "evidence": [
            {"subjectId": example.path, "line": example.line, "detail": example.detail}
            for example in convention.evidence
        ],
    }


TOOLS: list[Tool[Any]] = []
