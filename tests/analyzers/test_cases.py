"""Takes each case of `fixtures/analyzers/` through all that an analyzer has to do.

The steps share one project, since most of the time goes to starting the real tool.
"""

import posixpath
import re
import shlex

import pytest

from reef_lsp.analyzers.catalog import active_analyzers
from reef_lsp.analyzers.definition import shipped
from reef_lsp.analyzers.rule_classes import follows_data, is_about_secret
from reef_lsp.analyzers.suppressions import CommentReader
from reef_lsp.files.listing import list_files
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.model.report import Report, Severity, Tag
from reef_lsp.model.run import Outcome
from reef_lsp.settings.reading import load
from tests.analyzers.cases import CASES
from tests.support.needs import need, need_posix

# Saying its version takes some tools as long as a check, so each is asked only once.
REAL = """
[ "$*" = --version ] || exec {real} "$@"
[ -s {version} ] || {real} --version >{version} || exit
exec cat {version}
"""
# What a stand-in does in place of the tool. The last is why an analyzer needs proof.
MISHAPS = {
    "kill -9 $$": "signal 9",
    "echo it fell over >&2; exit 1": "it fell over",
    "exit 0": "",
}


class Trial:
    def __init__(self, project, name):
        self.project, self.case = project, CASES[name]
        self.source = self.case.source or name
        self.definition = shipped()[self.source]
        program, other = self.definition.command[0], self.definition.other_program
        program = other if other and self.case.program.startswith(other) else program
        real, version = need(self.case.program or program), project.folder / "version"
        self.real = REAL.format(real=shlex.quote(real), version=shlex.quote(str(version)))
        for other in self.case.needs:
            need(other)
        self.launcher = self.path(f"node_modules/.bin/{program}")
        self.settings = f"{self.case.settings}\n[analyzers.ruff]\nenabled = false\n"
        project.settings(self.settings)
        project.write(".gitignore", "node_modules/\n")
        self.launch(self.real)
        self.write(self.case.files)

    def path(self, name):
        return posixpath.normpath(posixpath.join(self.case.folder, name))

    def write(self, files):
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else bytes(content)
            self.project.write(self.path(name), data)

    def undo(self, files):
        for name in files:
            (self.project.root / self.path(name)).unlink()
        self.write({name: self.case.files[name] for name in files if name in self.case.files})

    def launch(self, script):
        """The package's own executable, which comes before the one on PATH."""
        need_posix("/bin/sh")
        self.project.write(self.launcher, f"#!/bin/sh\n{script}\n").chmod(0o755)

    def check(self, **options):
        return self.project.check(f"--source={self.source}", **options)

    def contents(self):
        root = self.project.root
        files = (
            f for f in root.rglob("*") if f.relative_to(root).parts[0] not in (".git", ".reef")
        )
        return {file: file.is_file() and file.read_bytes() for file in files}

    def analyzer(self, *, trusted):
        root = self.project.root
        tree = FileTree(root, list_files(root))
        active = active_analyzers(tree, load(root), trusted=trusted, tools_root=root, store=None)
        return next(analyzer for analyzer in active if analyzer.name == self.source)


@pytest.mark.parametrize("name", CASES)
def test_an_analyzer(project, name, monkeypatch):
    monkeypatch.setenv("REEF_HOME", str(project.home))
    trial = Trial(project, name)

    findings = finds_what_is_expected_and_writes_nothing(trial)
    assert trial.analyzer(trusted=False).runs_project_code
    if trial.definition.stdin:
        checks_unsaved_text(trial, findings)
    takes_no_failure_as_clean(trial, findings[0])
    if trial.case.fixed:
        fixes(trial)
    if trial.case.commented:
        has_its_comment_adopted(trial, findings[0])


def finds_what_is_expected_and_writes_nothing(trial):
    """Returns the findings in the case's order."""
    before = trial.contents()
    result = trial.check(expect=1)
    assert trial.contents() == before
    assert result.sources[trial.source]["state"] == "fresh"
    assert result.sources[trial.source]["version"]
    found = {(f["subjectId"], f["code"], f["line"], f["column"]): f for f in result.findings}
    wanted = {(trial.path(e.path), e.code, e.line, e.column): e for e in trial.case.findings}
    assert sorted(found, key=str) == sorted(wanted, key=str)
    settings = load(trial.project.root)
    for place, expected in wanted.items():
        it = found[place]
        if expected.flagged is not None:
            lines = re.split(r"\r?\n", trial.project.read(place[0]).removeprefix("\ufeff"))
            end = it["endColumn"] - 1 if it["endLine"] == it["line"] else None
            assert lines[it["line"] - 1][it["column"] - 1 : end] == expected.flagged
        assert it["url"] if expected.url is None else (it["url"] or "") == expected.url
        tags = tuple(map(Tag, it["tags"]))
        report = Report(it["code"], it["message"], Severity.WARN, place[0], tags=tags)
        assert follows_data(trial.source, report, settings) == expected.security
        assert is_about_secret(trial.source, report, settings) == expected.secret
        assert not (expected.secret and expected.flagged and expected.flagged in result.out)
    return [found[place] for place in wanted]


def checks_unsaved_text(trial, findings):
    path = findings[0]["subjectId"]
    saved = trial.project.read(path)
    trial.project.write(path, "")
    result = trial.analyzer(trusted=True).run_buffer(path, Text.decode(saved.encode()))
    trial.project.write(path, saved.encode())

    assert result.files[path].outcome is Outcome.ANALYZED
    assert sorted((r.path, r.code, r.span.line, r.span.column) for r in result.reports) == sorted(
        (path, f["code"], f["line"], f["column"]) for f in findings if f["subjectId"] == path
    )


def takes_no_failure_as_clean(trial, first):
    def assert_fails(says, label):
        result = trial.check()
        source = result.sources[trial.source]
        unchecked = [f["message"] for f in result.findings if "unchecked" in f["tags"]]
        assert result.code == 2 or (result.code == 1 and unchecked), (label, result.out)
        assert source["state"] != "fresh", label
        assert says in "\n".join([source["detail"], *unchecked]), label
        assert first["findingId"] in [finding["findingId"] for finding in result.findings], label

    for label, fault in trial.case.faults.items():
        trial.write(fault.files)
        assert_fails(fault.says, label)
        trial.undo(fault.files)
    if trial.case.source in CASES and trial.case is not CASES[trial.source]:
        return  # another version's case has the stand-ins, which do not start the tool
    for script, says in MISHAPS.items():
        trial.launch(script)
        assert_fails(says, script)
    trial.launch("exec sleep 600")
    trial.project.settings(f"{trial.settings}[analyzers.{trial.source}]\ntimeout = 0.1\n")
    assert_fails("timed out", "time-out")
    trial.project.settings(trial.settings)
    trial.launch(trial.real)


def fixes(trial):
    trial.project.reef("fix", "--unsafe")

    assert {name: trial.project.read(trial.path(name)) for name in trial.case.fixed} == (
        trial.case.fixed
    )
    trial.undo(trial.case.fixed)


def has_its_comment_adopted(trial, first):
    trial.write(trial.case.commented)
    text = Text(trial.project.read(first["subjectId"]))
    assert CommentReader(load(trial.project.root)).may_have_any(text)

    answer = trial.project.reef("adopt", "--format=json", expect=0).json

    assert [row["becomes"] or row["state"] for row in answer["comments"]] == ["ack"]
    assert [(ack["code"], ack["reason"]) for ack in trial.project.acks()] == [
        (first["code"], "it is fine")
    ]
