"""Is an edit clean? The analyzers and acceptance, in one call."""

from reef_lsp.engine import (
    CheckRequest,
    Json,
    Verdict,
    Workspace,
    finding_json,
    source_json,
    verdict_json,
)
from reef_lsp.tools.tool import Paged, Tool


class CheckChanges(Paged, frozen=True, kw_only=True):
    since: str = "HEAD"


def _check(workspace: Workspace, asked: CheckChanges) -> Json:
    from reef_lsp.agents.own_edit import edit_since  # slow to import

    result = workspace.check(CheckRequest(since=asked.since))
    criteria, unchecked = edit_since(workspace, asked.since, result.view)
    objections = [
        {"criterion": each.name, "result": each.result, "message": problem}
        for each in criteria
        for problem in each.problems
    ]
    verdicts = (Verdict.FAIL if each.result == "failed" else Verdict.UNKNOWN for each in criteria)
    verdict = max([result.verdict, *verdicts], key=list(Verdict).index)
    reasons = [*result.reasons, *(f"{each.name}: {each.detail}" for each in criteria)]
    if unchecked:
        more = f" and {len(unchecked) - 3} more" * (len(unchecked) > 3)
        reasons.append(f"no source checks {', '.join(unchecked[:3])}{more}")
        verdict = Verdict.UNKNOWN if verdict is Verdict.PASS else verdict
    return {
        **verdict_json(result),
        "verdict": verdict,
        "reasons": reasons,
        "uncheckedFiles": unchecked[: asked.limit],
        "objections": objections[: asked.limit],
        "objectionsTotal": len(objections),
        **asked.page("findings", result.findings, finding_json),
        "alreadyOpen": result.already_open,
        "sources": list(map(source_json, result.sources)),
    }


CHECK_CHANGES = Tool(
    "check_changes",
    "Is my edit clean? Runs the analyzers, and gives the verdict, only the findings that are new "
    "or have lapsed since a git ref, and objections to a fix that only evades: suppressions, "
    "deleted code, casts, weakened tests, keys.",
    CheckChanges,
    _check,
)
