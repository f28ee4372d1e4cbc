"""The lines that end every check: who checked what, and what nothing checks."""

from collections.abc import Iterator

from reef_lsp.engine import CheckResult
from reef_lsp.model.errors import counted
from reef_lsp.model.source import SourceStatus


def coverage_lines(check: CheckResult) -> Iterator[str]:
    coverage = check.coverage
    if coverage.sources:
        yield f"Checked: {'; '.join(map(_checked, coverage.sources))}."
    for each in coverage.unchecked_languages:
        yield f"Nothing checks {each.language} ({counted(each.files, 'file')}): {each.advice}."
    absent = [f"the submodule {folder}" for folder in coverage.absent_submodules]
    absent += [counted(coverage.absent_files, "tracked file")] if coverage.absent_files else []
    if absent:
        yield f"Not checked out, so not checked: {', '.join(absent)}."
    for source in coverage.absent_sources:
        left = f"{counted(source.findings, 'finding')} and {counted(source.acks, 'ack')} unchecked"
        if source.has_run_here:
            way_out = f"If that is meant, run `reef forget {source.name}`."
            yield f"{source.name} no longer runs here, which leaves {left}. {way_out}"
        else:
            yield f"{source.name} has not run here, nor been imported, which leaves {left}."


def _checked(status: SourceStatus) -> str:
    name = f"{status.name} (imported)" if status.source_key.imported else status.name
    left_out = status.excluded_files
    note = f" ({left_out:,} left out by its configuration)" if left_out else ""
    return f"{name} {counted(status.checked_files, 'file')}{note}"
