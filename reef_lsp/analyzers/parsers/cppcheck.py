"""Cppcheck. A header is checked through the source files that include it."""

import re
import tempfile
from collections.abc import Sequence
from xml.etree import ElementTree

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.parsers import compiled
from reef_lsp.analyzers.process_output import unreadable
from reef_lsp.analyzers.rule_ids import is_in
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Related, Report, Severity

_CHECKING = re.compile(r"^Checking (.+) \.\.\.$", re.MULTILINE)
_INCLUDED = re.compile(r'^#line \d+ "(.+)"$', re.MULTILINE)
_CHOOSES_CONFIGURATIONS = r"(?:^| )(?:-D|--max-configs|--project=\S+\.json)|<define "
_SEVERITIES = {"error": Severity.ERROR, "information": Severity.INFO}
_CRITICAL = 1  # its exit code with `--safety`, even if the error is suppressed


def check(job: Job, paths: Sequence[str]) -> None:
    sources, options = [path for path in paths if not compiled.is_header(path)], _options(job)
    if not sources:
        return compiled.settle(job, paths, ())
    read, reports, is_sound = _run(job, sources, options)
    for report in reports:
        job.add(report)
    # Only a run on one file says whether that one was stopped.
    for path in () if is_sound else sorted(read - job.files.keys()):
        if len(read) == 1 or not _run(job, [path], options)[2]:
            job.fail(path, "it gave up on the file, for an error in a header or a suppressed one")
    if headers := set(paths) - set(sources):
        done = job.call([*options, *job.args, "-E", *_files(job, sources, options)])
        read |= set(map(job.path_of, _INCLUDED.findall(done.stdout.decode(errors="replace"))))
    for path in headers - job.files.keys() if job.files else ():
        job.fail(path, "it gave up on a file that may include this one")
    return compiled.settle(job, paths, read)


def _options(job: Job) -> list[str]:
    config, options = job.packages.marked.get(job.folder, ""), []
    if config.endswith(".cppcheck") and not job.packages.has_config_arg:
        options = [f"--project={job.argument(config)}"]
    for name in job.definition.config_files:
        if isinstance(name, str) and "suppressions" in name and (job.cwd / name).is_file():
            options.append(f"--suppressions-list={name}")
    # By default it stops after twelve combinations of `#ifdef`.
    return options + ["--force"] * (not job.packages.mentions(_CHOOSES_CONFIGURATIONS, job.folder))


def _files(job: Job, paths: Sequence[str], options: Sequence[str]) -> list[str]:
    """A project chooses its own."""
    names = [name.removeprefix("./") for name in job.arguments(paths)]
    if any(word.startswith("--project=") for word in (*options, *job.args)):
        # A build folder that it has used replays results, and forgets that it gave up.
        build = f"--cppcheck-build-dir={tempfile.mkdtemp(dir=job.scratch)}"
        return [build, f"--file-filter=*{names[0]}"] if len(names) == 1 else [build]
    (job.scratch / "sources").write_text("\n".join(names), "utf-8", newline="")
    return [f"--file-list={job.scratch / 'sources'}"]


def _run(
    job: Job, paths: Sequence[str], options: Sequence[str]
) -> tuple[set[str], list[Report], bool]:
    """The files that it began, its reports, and whether it finished them all."""
    done = job.run(_files(job, paths, options), *options)
    try:
        root = ElementTree.fromstring(done.stdout)
    except ElementTree.ParseError as error:
        raise unreadable(done, "its XML is missing or cut off") from error
    job.known_version = next((each.get("version") for each in root.iter("cppcheck")), None)
    read = set(map(job.path_of, _CHECKING.findall(done.stderr.decode(errors="replace"))))
    if not read:
        raise ReefError("it checked no file", "Remove `--quiet` from its args, if they have it.")
    reports = [_report(job, each) for each in root.iter("error")]
    wants_information = job.packages.mentions(r"--enable=\S*(?:all|information)")
    reports = [
        report
        for report in reports
        if report.code != "checkersReport"
        if report.severity is not Severity.INFO
        or wants_information
        or is_in(job.definition.rules.syntax, report.code)
    ]
    return read, reports, done.code != _CRITICAL


def _report(job: Job, said: ElementTree.Element) -> Report:
    places = []
    for at in said.iter("location"):
        path, line = job.path_of(at.get("file", "")), int(at.get("line", "0"))
        span = job.ruler(path).flagged(line, int(at.get("column", "0")))
        places.append(Related(path, span, at.get("info", "")))
    main, *others = places or [Related(".", None, "")]
    return Report(
        said.get("id", ""),
        said.get("msg", ""),
        _SEVERITIES.get(said.get("severity", ""), Severity.WARN),
        main.path,
        main.span,
        url=f"https://cwe.mitre.org/data/definitions/{cwe}.html"
        if (cwe := said.get("cwe"))
        else "",
        related=tuple(other for other in others if other.path in job.tree),
    )
