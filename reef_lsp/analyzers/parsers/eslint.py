"""ESLint. It gives a result for each file that it is named, also for one that it ignores."""

import os
import re
from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct, field

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.packages import text_of
from reef_lsp.analyzers.positions import PositionConverter
from reef_lsp.analyzers.process_output import decoded, expect_findings, failure
from reef_lsp.analyzers.rule_ids import link
from reef_lsp.files.listing import patterns
from reef_lsp.files.paths import to_os
from reef_lsp.files.text import Text
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Edit, Fix, Report, Severity

_IGNORED = "File ignored"
_BY_PATTERN = "File ignored because of a matching ignore pattern"
_UNUSED_SUPPRESSIONS = b"suppressions left that do not occur anymore"
_MOST_NAMES = 60
_SYNTAX_ERROR = "ESL0999"  # as its SARIF formatter calls it
_UNUSED_DIRECTIVE = "unused-disable-directive"


class _Edit(Struct, gc=False):
    range: tuple[int, int]
    text: str


class _Suggestion(Struct):
    desc: str
    fix: _Edit


class _Suppression(Struct):
    kind: str


class _Message(Struct, rename="camel"):
    message: str
    severity: int
    rule_id: str | None = None
    fatal: bool = False
    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None
    fix: _Edit | None = None
    suggestions: list[_Suggestion] | None = None
    suppressions: list[_Suppression] = field(default_factory=list)


class _Result(Struct, rename="camel"):
    file_path: str
    messages: list[_Message]
    suppressed_messages: list[_Message] = field(default_factory=list)


class _Metadata(Struct, rename="camel"):
    rules_meta: dict[str, dict[str, object] | None] = field(default_factory=dict)


class _EslintOutput(Struct):
    results: list[_Result]
    metadata: _Metadata


def prepare(job: Job, paths: Sequence[str]) -> None:
    outer = job.packages.owner(job.folder) if job.folder else None
    while outer is not None:
        for path in _ignored_from(job, outer, paths):
            job.excluded(path)
        outer = job.packages.owner(outer) if outer else None
    left = {path for path in paths if path not in job.files}
    # Under an .eslintrc, it lints any file that is named, whatever `overrides` and `--ext` say.
    if left and not _is_flat(job, job.folder):
        if all(path.endswith(".js") for path in left) and not job.packages.has_option("--ext"):
            return
        skipped = [*job.packages.inside(job.folder), *job.packages.left_out(job.folder)]
        plain = [name for name in skipped if re.fullmatch(r"[\w./-]+", name)][:_MOST_NAMES]
        options = [f"--ignore-pattern={name}" for name in plain if "/" in name]
        output = _run(job, ["."], "--no-error-on-unmatched-pattern", *options)
        for result in output.results:
            if (path := job.path_of(result.file_path)) in left:
                _read(job, path, result, output)
        for path in left:
            job.excluded(path)


def check(job: Job, paths: Sequence[str]) -> None:
    output, asked = _run(job, list(job.arguments(paths))), set(paths)
    for result in output.results:
        _read(job, job.asked(result.file_path, asked), result, output)


def _run(job: Job, targets: Sequence[str], *options: str) -> _EslintOutput:
    done = job.run(targets, *options)
    # It wants its bulk suppressions pruned, which is no fault of the run.
    if done.code == 2 and _UNUSED_SUPPRESSIONS not in done.stderr:
        raise failure(done)
    # A configuration or a plugin may print before it.
    output = decoded(done, _EslintOutput, done.stdout[max(done.stdout.find(b'{"results":'), 0) :])
    if done.code != 2:
        expect_findings(done, sum(len(result.messages) for result in output.results))
    return output


def _is_flat(job: Job, package: str) -> bool:
    """In doubt it is not, which only costs time."""
    is_off = os.environ.get("ESLINT_USE_FLAT_CONFIG") == "false" or job.packages.has_config_arg
    return not is_off and "eslint.config." in job.packages.marked.get(package, "")


def _ignored_from(job: Job, outer: str, paths: Sequence[str]) -> Collection[str]:
    """Started in a package further up, it would never come to the configuration in this one."""
    executable, config = job.packages.executable(outer), job.packages.marked.get(outer)
    if executable is None or config is None:
        return ()
    other = Job(job.setup, job.packages, outer, executable, job.scratch)
    options, found = [f"--config={other.argument(config)}"], set()
    if not _is_flat(job, outer):
        options.append("--no-eslintrc")
        ignores = patterns(text_of(other.cwd / ".eslintignore").splitlines())
        found = {path for path in paths if ignores.match_file(to_os(other.argument(path)[2:]))}

    def ignored(names: Sequence[str]) -> list[str]:
        return [
            other.path_of(result.file_path)
            for result in _run(other, list(other.arguments(names)), *options).results
            if any(message.message.startswith(_BY_PATTERN) for message in result.messages)
        ]

    try:
        # A file that no pattern could name is ignored only along with its folder.
        other.buffer = f"{job.folder}/reef-probe.unknown", Text("")
        if ignored([]):
            other.buffer, left = None, [path for path in paths if path not in found]
            for start in range(0, len(left), 10 * _MOST_NAMES):
                found.update(ignored(left[start : start + 10 * _MOST_NAMES]))
    except ReefError:
        pass  # the outer package reports its own failure, and these files are checked
    return found


def _read(job: Job, path: str, result: _Result, output: _EslintOutput) -> None:
    messages = result.messages
    if job.setup.ignore_comments:
        messages = [m for m in messages if not _is_unused_directive(m)]
        messages += filter(_is_commented_out, result.suppressed_messages)
    for message in messages:
        _add(job, path, message, output.metadata.rules_meta)
    job.analyzed(path)


def _add(
    job: Job, path: str, message: _Message, rules: Mapping[str, Mapping[str, object] | None]
) -> None:
    if message.rule_id is None and message.message.startswith(_IGNORED):
        job.excluded(path)
        return
    ruler = job.ruler(path)
    span = ruler.flagged(message.line or 0, message.column, message.end_line, message.end_column)
    if message.fatal:
        job.unparsed(path, _SYNTAX_ERROR, message.message, span)
        return
    code = message.rule_id or (_UNUSED_DIRECTIVE if _is_unused_directive(message) else "directive")
    docs = (rules.get(code) or {}).get("docs")
    url = link(docs.get("url")) if isinstance(docs, dict) else None
    severity = Severity.ERROR if message.severity == 2 else Severity.WARN
    fixes = _fixes(ruler, code, message)
    job.add(Report(code, message.message, severity, path, span, url=url, fixes=fixes))


def _fixes(ruler: PositionConverter, code: str, message: _Message) -> tuple[Fix, ...]:
    offered = [(f"Fix this {code} problem", message.fix, True)] if message.fix else []
    offered += [(option.desc, option.fix, False) for option in message.suggestions or ()]
    return tuple(
        Fix(title, (Edit(ruler.between(*edit.range), edit.text),), safe)
        for title, edit, safe in offered
        if edit.range[0] >= 0  # -1 is the BOM, which is not part of the text
    )


def _is_unused_directive(message: _Message) -> bool:
    return message.rule_id is None and message.message.startswith("Unused eslint-")


def _is_commented_out(message: _Message) -> bool:
    return all(suppression.kind == "directive" for suppression in message.suppressions)
