"""RuboCop. With `Lint/Syntax` off, as `DisabledByDefault` leaves it, a broken file looks clean."""

from collections.abc import Sequence

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.parsers import json
from reef_lsp.model.run import ANALYZED

_MAY_BE_OFF = r"DisabledByDefault|Lint/Syntax|Lint:|inherit_|--only"


def check(job: Job, paths: Sequence[str]) -> None:
    json.check(job, paths)
    flagged, args = {report.path for report in job.reports}, job.args
    clean = [path for path in paths if job.files[path] == ANALYZED and path not in flagged]
    if clean and job.packages.mentions(_MAY_BE_OFF):
        job.args = [*args, "--only=Lint/Syntax"]
        json.check(job, clean)
        job.args = args
