"""actionlint. It adds an offset in a YAML string to the string's column, whatever its lines."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import yaml
from msgspec import Struct

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.parsers import proof
from reef_lsp.analyzers.process_output import decoded, expect_findings, printed
from reef_lsp.anchors.structured.positions import Positions
from reef_lsp.files.text import Text
from reef_lsp.model.report import Report, Severity, Span

_IN_SCRIPT = re.compile(
    r"\w+ reported issue in this script: (?:(?P<code>SC\d+):\w+:)?(?P<line>\d+):(?P<column>\d+):? "
)
_WORD = re.compile(r"[\w.$*-]+|\S")


class _WorkflowError(Struct):
    filepath: str
    line: int
    column: int
    kind: str
    message: str


class _Scalar(NamedTuple):
    start: int  # in the file
    end: int
    value: str
    style: str


def check(job: Job, paths: Sequence[str]) -> None:
    done = job.run(job.arguments(paths))
    findings = decoded(done, list[_WorkflowError])
    expect_findings(done, len(findings))
    # Its configuration can ignore the message for a file that is not YAML.
    doubted = re.findall(r"Found [1-9]\d* parse errors in \d+ ms for (.+)", printed(done))
    scalars = {
        path: _scalars(job.ruler(path).text)
        for path in {job.asked(name, paths) for name in (*doubted, *(f.filepath for f in findings))}
    }
    for finding in findings:
        path = job.path_of(finding.filepath)
        _add(job, path, finding, scalars[path] or [])
    for path in map(job.path_of, doubted):
        if scalars[path] is None and path not in job.files:
            job.fail(path, "it is not valid YAML")
    proof.settle(job, done, paths)


def _add(job: Job, path: str, finding: _WorkflowError, scalars: Sequence[_Scalar]) -> None:
    ruler, code, message = job.ruler(path), finding.kind, finding.message
    span = ruler.flagged(finding.line, finding.column)
    if message.startswith("could not parse as YAML"):
        return job.unparsed(path, code, message, span)
    positions = Positions(ruler.text)
    line_start = positions.offsets(Span(finding.line, 1, finding.line, 1))[0]
    at, line_end = line_start + finding.column - 1, line_start + len(ruler.text.line(finding.line))
    before = [each for each in scalars if line_start <= each.start <= min(at, line_end)]
    if in_script := _IN_SCRIPT.match(message):
        code, message = in_script["code"] or code, message[in_script.end() :]
    if in_script and (script := next((each for each in scalars if each.start > at), None)):
        above = script.value.splitlines(keepends=True)[: int(in_script["line"]) - 1]
        span = _place(ruler.text, script, len("".join(above)) + int(in_script["column"]) - 1)
    elif before and before[-1].start == at:
        span = positions.span(at, before[-1].end)
    elif before and code == "expression":
        scalar = before[-1]
        offset = at - scalar.start - (scalar.style in ("'", '"'))
        # It counts bytes up to the expression, and characters within it.
        head = b"".join(scalar.value.encode(errors="replace")[:offset].rpartition(b"${{")[:2])
        span = _place(ruler.text, scalar, offset - len(head) + len(head.decode()))
    return job.add(Report(code, message, Severity.ERROR, path, span))


def _place(text: Text, scalar: _Scalar, index: int) -> Span:
    """The word at an index into a string's value. YAML changes little but white space."""
    content, start = text.content, scalar.start + (scalar.style in ("'", '"'))
    if scalar.style in ("|", ">"):
        start = content.find("\n", start) + 1 or start
    for character in "".join(scalar.value[: index + 1].split()):
        start = content.find(character, start, scalar.end) + 1 or start
    word = _WORD.search(content, start - 1, scalar.end)
    return Positions(text).span(*(word.span() if word else (scalar.start, scalar.end)))


def _scalars(text: Text) -> list[_Scalar] | None:
    try:
        return [
            _Scalar(event.start_mark.index, event.end_mark.index, event.value, event.style or "")
            for event in yaml.parse(text.content, yaml.SafeLoader)
            if isinstance(event, yaml.ScalarEvent) and event.start_mark and event.end_mark
        ]
    except yaml.YAMLError:
        return None
