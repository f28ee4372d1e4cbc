"""Staticcheck. It does not say which files it read, so `go list` is asked."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.parsers import compiled
from reef_lsp.analyzers.process_output import expect_findings, unreadable
from reef_lsp.analyzers.sarif.reader import read_log
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Tag, Tie

_TAGS = re.compile(r"(?:^|\n)--?tags[=\n](.*)")
_NO_TESTS = re.compile(r"^--?tests=(?:0|f|false)$", re.IGNORECASE | re.MULTILINE)


def check(job: Job, paths: Sequence[str]) -> None:
    patterns = compiled.go_patterns(job, paths)
    if not patterns:
        return None
    done = job.run(patterns)
    compiled.require_go_modules(done.stderr.decode(errors="replace"))
    try:
        [run] = read_log(done.stdout, job.tree, name="its output", folder=job.folder or ".")
    except (ReefError, ValueError) as error:
        raise unreadable(done, "it printed no log") from error
    job.known_version = run.version
    errors = [report for report in run.reports if Tag.UNCHECKED in report.tags]
    if bad := next((error for error in errors if error.code == "config"), None):
        raise ReefError(f"{bad.path}: {bad.message}", "Correct its configuration.")
    if errors:
        return compiled.stop_go(job, errors, paths)
    expect_findings(done, len(run.reports))
    for report in run.reports:
        if report.suppression is None:
            job.add(replace(report, tie=Tie.CURRENT))
    return compiled.settle(job, paths, _built(job, patterns))


def _built(job: Job, patterns: Sequence[str]) -> set[str]:
    args, kinds = "\n".join(job.args), ["GoFiles", "CgoFiles"]
    kinds += [] if _NO_TESTS.search(args) else ["TestGoFiles", "XTestGoFiles"]
    template = "".join("{{range ." + kind + "}}{{$.Dir}}/{{.}}\n{{end}}" for kind in kinds)
    tags = [f"-tags={each}" for each in _TAGS.findall(args)]
    done = job.call(["list", "-e", *tags, "-f", template, *patterns], ok=(0,), program="go")
    return {job.path_of(name) for name in done.stdout.decode(errors="replace").splitlines() if name}
