"""Tools that Reef does not run: what their definitions say about their logs."""

import shutil

import pytest

from reef_lsp.model.report import Span, Tag
from reef_lsp.model.run import Outcome
from tests.analyzers.sarif.logs import RECORDED, region, result, run


def test_trivy_flags_whole_lines_also_the_first(folder):
    shutil.copytree(RECORDED / "trivy", folder.root, dirs_exist_ok=True)

    (imported,) = folder.read_bytes((RECORDED / "logs/trivy.sarif").read_bytes())

    assert {report.code: folder.flagged(report) for report in imported.reports} == {
        "DS-0001": "FROM alpine:latest",
        "DS-0004": "EXPOSE 22",
        "AWS-0026": 'resource "aws_ebs_volume" "a" {\n  size = 1\n}',
    }


@pytest.mark.parametrize(
    ("code", "span"),
    [
        ("CVE-2099-1", Span(1, 1, 1, 1)),
        ("beta:GPL-3.0", Span(1, 1, 1, 1)),
        ("github-pat", Span(1, 1, 1, 11)),
    ],
)
def test_trivys_first_line_is_no_place_for_a_package(folder, code, span):
    folder.write("requirements.txt", "alpha==1.0\nbeta==2.0\n")
    said = result("requirements.txt", region(1, 1, 1, endLine=1), ruleId=code)

    assert folder.report(said, tool="Trivy").span == span


def test_hadolint_gets_links_and_its_syntax_error_is_no_finding_to_ack(folder):
    folder.write("Dockerfile", "FROM alpine\n")
    folder.write("b/Dockerfile", "FORM alpine\n")
    said = [
        result(path, region(1, 1, 1, endLine=1), ruleId=code)
        for path, code in (("Dockerfile", "DL3006"), ("b/Dockerfile", "DL1000"))
    ]

    imported = folder.read(run(*said, tool="Hadolint"))

    untagged, broken = imported.reports
    assert folder.flagged(untagged) == "FROM alpine"
    assert untagged.url == "https://github.com/hadolint/hadolint/wiki/DL3006"
    assert Tag.UNCHECKED in broken.tags
    assert imported.unanalyzed["b/Dockerfile"].outcome is Outcome.UNPARSED


@pytest.mark.parametrize(("line", "start", "end"), [(1, 8, 14), (2, 9, 15)])
def test_gitleaks_columns_are_put_right(folder, line, start, end):
    folder.write("a.env", "é😀=hunter2;\n" * 2)
    said = result("a.env", region(line, start, end, "hunter2", endLine=line))

    assert folder.flagged(folder.report(said, tool="gitleaks")) == "hunter2"
