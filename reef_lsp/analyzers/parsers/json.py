"""Any JSON, which the JMESPath expressions in a definition's `json` table take apart."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.parsers import proof
from reef_lsp.analyzers.parsers.lines import located, severity_of
from reef_lsp.analyzers.process_output import decoded, expect_findings, unreadable
from reef_lsp.analyzers.rule_ids import link
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Edit, Fix, Report, Span, SubjectKind
from reef_lsp.system.process import Completed

prepare = proof.prepare
_compiled = cache(jmespath.compile)


def check(job: Job, paths: Sequence[str]) -> None:
    done, it = job.run(job.arguments(paths)), job.definition.json
    output = _output(done, it.lines)
    try:
        if error := _value(it.error, output):
            raise ReefError(" ".join(str(error).split())[:600])
        if version := _value(it.version, output):
            job.known_version = str(version)
        reports = [_report(job, result) for result in _results(job, output)]
        read = [job.path_of(name) for name in _list(it.files_read, output)]
        excluded = [job.path_of(name) for name in _list(it.files_excluded, output, [])]
        failed = [(job.path_of(name), why) for name, why in _list(it.files_failed, output, [])]
    except (JMESPathError, TypeError, ValueError) as error:
        raise unreadable(done, f"its JSON is not as expected ({str(error)[:200]})") from error
    for report in reports:
        job.add(report)
    expect_findings(done, len(reports) + len(failed))
    for path in excluded:
        job.excluded(path)
    for path, why in failed:
        job.fail(path, str(why))
    proof.settle(job, done, paths, read if it.files_read else None)


def _output(done: Completed, lines: str) -> Any:
    if not lines:
        return decoded(done, object)
    found = re.finditer(lines.encode(), done.stdout, re.MULTILINE)
    return [decoded(done, object, match[1]) for match in found]


def _results(job: Job, output: Any) -> Iterator[Any]:
    it = job.definition.json
    if not it.groups:
        yield from _list(it.results, output)
    for group in _list(it.groups, output):
        yield from ({"group": group} | result for result in _list(it.results, group))


def _report(job: Job, result: Any) -> Report:
    it = job.definition.json
    code = str(_value(it.code, result) or job.setup.name)
    message = str(_value(it.message, result) or code).strip().removeprefix(f"{code}: ")
    severity = severity_of(str(_value(it.severity, result) or ""))
    path, kind = located(job, _value(it.path, result))
    url = link(_value(it.url, result))
    if kind is not SubjectKind.FILE:
        return Report(code, message, severity, path, subject_kind=kind, url=url)
    line, column, end_line, end_column = (
        _number(_value(each, result)) for each in (it.line, it.column, it.end_line, it.end_column)
    )
    line = 0 if line is None else line + 1 - it.first_line
    end_line = None if end_line is None else end_line + 1 - it.first_line
    span = job.ruler(path, code).flagged(line, column, end_line, end_column)
    edits = tuple(_edit(job, path, edit) for edit in _list(it.edits, result, []))
    title = str(_value(it.fix_title, result) or f"Fix {code}")
    fixes = (Fix(title, edits, _value(it.fix_is_safe, result) is True),) if edits else ()
    return Report(code, message, severity, path, span, url=url, fixes=fixes)


def _edit(job: Job, path: str, edit: Any) -> Edit:
    ruler, shift = job.ruler(path), 1 - job.definition.json.first_line
    match edit:
        case {"start": int(start), "end": int(end), "text": str(text)}:
            return Edit(ruler.between(start, end), text)
        case {"from": [int(line), int(column)], "to": [int(last), int(end)], "text": str(text)}:
            ends = (*ruler.position(line + shift, column), *ruler.position(last + shift, end))
            return Edit(Span(*ends), text)
    raise ValueError("an edit needs `text`, and `start` and `end` or `from` and `to`")


def _value(expression: str, value: Any) -> Any:
    parsed: ParsedResult | None = _compiled(expression) if expression else None
    return parsed and parsed.search(value)


def _list(expression: str, value: Any, if_null: list[Any] | None = None) -> list[Any]:
    """Null is no empty list: a renamed key must not read as "no findings"."""
    found = _value(expression, value) if expression else []
    found = if_null if found is None else found
    if not isinstance(found, list):
        raise TypeError(f"`{expression}` gives no list")
    return found


def _number(value: Any) -> int | None:
    return None if value is None else int(value)
