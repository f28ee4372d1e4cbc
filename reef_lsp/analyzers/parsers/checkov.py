"""Checkov. Its JSON has the findings, and its log the files that it read."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml
from msgspec import Struct, field

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.packages import text_of
from reef_lsp.analyzers.parsers import proof
from reef_lsp.analyzers.process_output import decoded, expect_findings, failure, printed
from reef_lsp.analyzers.rule_ids import link
from reef_lsp.anchors.document import open_document
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, Severity
from reef_lsp.model.run import Outcome
from reef_lsp.system.process import Completed

_DOWNLOADING = ("helm", "kustomize", "sca_package", "sca_image")
_OWN_SYNTAX = ("terraform", "bicep")
_DATA = (".yml", ".yaml", ".json")
_NO_YAML = ("terraform", "dockerfile", "bicep", "secrets")
_LOGGED = re.compile(rb"(?m)^\d{4}-[\d:, -]+\[.{12}\] \[(\w+) ?\] +(.*)")
_MANIFEST = re.compile(
    r"""(?m)^[ \t{]*"?(?:apiVersion|Resources|planned_values|openapi|swagger"""
    r"""|\$schema"?: *"[^"]*azure)\b"""
)
_DOCKERFILE = re.compile(r"(?i)dockerfile(?:\.[^/]*)?$")
_TEMPLATE = re.compile(r"(?<!\$)\{\{|\{%")


class _CheckovCheck(Struct):
    check_id: str
    check_name: str
    file_abs_path: str
    file_line_range: tuple[int, int]
    resource: str = ""
    guideline: str | None = None


class _CheckovResults(Struct):
    failed_checks: list[_CheckovCheck]
    passed_checks: list[_CheckovCheck] = field(default_factory=list)
    parsing_errors: list[str] = field(default_factory=list)


class _CheckovSummary(Struct):
    parsing_errors: int


class _Framework(Struct):
    """With nothing to report, it prints only a summary."""

    check_type: str = ""
    results: _CheckovResults | None = None
    summary: _CheckovSummary | None = None
    checkov_version: str = ""


def check(job: Job, paths: Sequence[str]) -> None:
    settings = _settings(job)
    done = job.run([], *_options(settings), ok=range(256))
    quiet = Completed(done.code, done.stdout, _complaint(done.stderr))
    if done.code > 1 or b"Cannot load external check" in quiet.stderr:
        raise failure(quiet)
    kind: Any = list[_Framework] | _Framework
    output = decoded(quiet, kind)
    frameworks: list[_Framework] = output if isinstance(output, list) else [output]
    if not any(each.results or each.checkov_version for each in frameworks):
        raise failure(quiet)
    read, earlier = list[str](), len(job.reports)
    broken = set(re.findall(r"\[DEBUG\] +failed while parsing file (.+)", printed(done)))
    for each in frameworks:
        if each.results:
            broken |= set(each.results.parsing_errors)
            read += (job.path_of(passed.file_abs_path) for passed in each.results.passed_checks)
            for failed in each.results.failed_checks:
                job.add(_report(job, each.check_type, failed))
    counts = (
        e.summary.parsing_errors for e in frameworks if e.summary and e.check_type in _OWN_SYNTAX
    )
    if len(broken) < sum(counts):
        raise ReefError("it could not parse some file", "Turn `quiet` off, so that it names it.")
    expect_findings(quiet, len(job.reports) - earlier + len(broken))
    read += (report.path for report in job.reports)
    for path in map(job.path_of, broken):
        # It tries every JSON file as a plan, also one with comments.
        if not path.endswith(_DATA) or _is_manifest(job, path):
            job.unparsed(path, "syntax", "checkov cannot parse this file", None)
    proof.settle(job, done, paths, read)
    _doubt_manifests(job, paths, settings)
    for path in filter(_DOCKERFILE.search, paths):
        text = job.tree.text(path) if job.files[path].outcome is Outcome.ANALYZED else None
        if text and text.has_bom and text.content[:1].isalpha():
            job.fail(path, "it misreads a first line after a byte order mark; save it without one")


def _complaint(log: bytes) -> bytes:
    """The errors in its log, which is long and quotes the files, and the last words after it."""
    errors = [said for level, said in _LOGGED.findall(log) if level == b"ERROR"]
    last = _LOGGED.split(log)[-1].rpartition(b": error: ")[2]
    return b"\n".join([*errors, *last.splitlines()[-5:]])


def _settings(job: Job) -> dict[str, list[str]]:
    """The values of each option, from its configuration and its arguments."""
    packages, settings = job.packages, dict[str, list[str]]()
    own = [job.tree.file(path) for folder, path in packages.marked.items() if folder == job.folder]
    for file in (*own, *(packages.named_files if packages.has_config_arg else ())):
        with contextlib.suppress(yaml.YAMLError, AttributeError):  # it will say so itself
            for key, value in yaml.safe_load(text_of(file)).items():
                settings[key] = list(map(str, value if isinstance(value, list) else [value]))
    values: list[str] = []
    for word in job.args:
        option, _, value = word.partition("=") if word.startswith("-") else ("", "", word)
        values = settings.setdefault(option.lstrip("-"), []) if option else values
        values += [value] if value else []
    return settings


def _options(settings: Mapping[str, list[str]]) -> list[str]:
    """An option replaces the setting of the same name, so it has to repeat that."""
    chosen = ",".join(settings.get("framework", ())).split(",")
    skipped = [*settings.get("skip-framework", ()), *(n for n in _DOWNLOADING if n not in chosen)]
    place = [] if {"d", "directory", "f", "file"} & settings.keys() else ["--directory", "."]
    return [*place, *(f"--skip-framework={name}" for name in dict.fromkeys(skipped))]


def _report(job: Job, framework: str, failed: _CheckovCheck) -> Report:
    path, (first, last) = job.path_of(failed.file_abs_path), failed.file_line_range
    message = failed.check_name
    if framework == "secrets":  # its resource is a digest of the secret
        last = first
    elif framework == "github_actions":
        last = max(first, last - 1)
    elif framework != "dockerfile":
        message += f" ({failed.resource})"
    span = job.ruler(path).flagged(first, None, last)
    return Report(failed.check_id, message, Severity.ERROR, path, span, url=link(failed.guideline))


def _doubt_manifests(job: Job, paths: Sequence[str], settings: Mapping[str, list[str]]) -> None:
    """It takes one that does not parse for some other YAML or JSON, and says nothing."""
    if all(name.startswith(_NO_YAML) for name in settings.get("framework") or [""]):
        return
    flagged = {report.path for report in job.reports if not report.code.startswith("CKV_SECRET_")}
    for path in set(paths) - flagged:
        is_due = path.endswith(_DATA) and not _is_skipped(job.argument(path), settings)
        text = job.tree.text(path) if is_due and _is_manifest(job, path) else None
        if text and open_document(path, text).has_errors:
            job.unparsed(path, "syntax", "this manifest does not parse, so it was skipped", None)


def _is_manifest(job: Job, path: str) -> bool:
    text = job.tree.text(path) if path in job.tree else None
    if text is None or _TEMPLATE.search(text.content):
        return False
    return bool(
        re.search(r"\.github/workflows/|\.tf\.json$", path) or _MANIFEST.search(text.content)
    )


def _is_skipped(name: str, settings: Mapping[str, list[str]]) -> bool:
    for pattern in settings.get("skip-path", ()):
        with contextlib.suppress(re.error):
            if pattern in name or re.search(pattern, name):
                return True
    return False
