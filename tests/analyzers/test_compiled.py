"""Analyzers that build: what the build leaves out, their caches, and logs made elsewhere."""

import json
import os
import shutil
import subprocess

import pytest

from reef_lsp.analyzers.definition import shipped
from reef_lsp.analyzers.servers import ServerIdentity, reports_of, source_of
from reef_lsp.engine.setup.uses import use_in
from reef_lsp.files.text import Text, Unit
from reef_lsp.settings.schema import Settings
from tests.analyzers.tools import only, places, statuses
from tests.support.needs import need

GO_MOD = "module example.com/a\n\ngo 1.22\n"
UNUSED = "package a\n\nfunc unused() {}\n"


def coverage(result, name):
    [source] = [each for each in result.json["coverage"]["sources"] if each["name"] == name]
    return source["checkedFiles"], source["excludedFiles"]


def test_go_files_count_as_checked_only_if_they_were_built(project):
    need("go"), need("golangci-lint"), need("staticcheck")
    project.settings('exclude = ["broken/"]\n')
    project.write(".golangci.yml", 'version: "2"\nlinters: {default: none, enable: [unused]}\n')
    project.write("staticcheck.conf", "")
    project.write("m/go.mod", GO_MOD)
    project.write("m/a.go", UNUSED)
    project.write("m/tagged.go", "//go:build extra\n\npackage a\n\nfunc tagged() {}\n")
    project.write("m/only/a_plan9.go", UNUSED)
    project.write("m/testdata/a.go", "not Go")
    project.write("m/testdata/go.mod", "no module")
    project.write("m/broken/a.go", "not Go")
    names = ("golangci-lint", "staticcheck")

    result = project.check(expect=1)
    assert places(result.findings) == [("m/a.go", "U1000"), ("m/a.go", "unused")]
    assert [coverage(result, name) for name in names] == [(1, 3), (1, 3)]

    project.settings("""
        exclude = ["broken/"]
        analyzers.golangci-lint.args = ["--build-tags", "extra"]
        analyzers.staticcheck.args = ["-tags", "extra"]
    """)
    project.write("stray.go", UNUSED)
    result = project.check(expect=2)
    assert [coverage(result, name) for name in names] == [(2, 2), (2, 2)]
    assert all("in no Go module" in result.sources[name]["detail"] for name in names)


def test_an_ack_made_on_a_log_of_golangci_lint_holds_for_the_local_run(project):
    need("go")
    project.write(".golangci.yml", 'version: "2"\nlinters: {default: none, enable: [gosec]}\n')
    project.write("go.mod", GO_MOD)
    code = 'package a\n\nimport "unsafe"\n\nfunc F(p *int) {\n\t_, _ = "é", unsafe.Pointer(p)\n}\n'
    project.write("a.go", code)
    project.settings("detect = false\n")
    log = project.folder / "log.sarif"
    cache = {"GOLANGCI_LINT_CACHE": str(project.folder / "cache")}
    words = ("run", "--allow-parallel-runners", f"--output.sarif.path={log}")
    project.run(need("golangci-lint"), *words, env=cache)
    project.reef("ingest", str(log), expect=0)
    project.ack("a.go:6")
    assert [(ack["code"], ack["scope"]) for ack in project.acks()] == [("G103", "flow")]

    project.reef("forget", "golangci-lint", expect=0)
    project.settings("")
    project.check(expect=0)
    assert statuses(project, "G103") == {"a.go": "suppressed"}

    # Earlier releases took the linter's name for the rule.
    shutil.rmtree(project.root / ".reef/acks")
    log.write_text(log.read_text().replace("G103: ", ""))
    project.reef("ingest", str(log), expect=0)
    project.ack("--code=gosec")
    assert [ack["code"] for ack in project.acks()] == ["gosec"]
    project.reef("forget", "golangci-lint", expect=0)
    assert statuses(project, "G103") == {"a.go": "suppressed"}


def crate(project, code):
    only(project, "clippy", executable=need("cargo"))
    need("cargo-clippy")
    project.write("Cargo.toml", 'package = { name = "a", version = "0.1.0", edition = "2021" }')
    return project.write("src/lib.rs", code)


def test_clippy_lints_again_where_cargo_would_replay(project):
    file = crate(project, "pub fn f() -> u8 {\n    1\n}\n")
    project.write("src/unreached.rs", "fn f() {}\n")
    project.run("cargo", "generate-lockfile", "--offline")
    before = file.stat()
    for _ in range(2):
        assert coverage(project.check(expect=0), "clippy") == (1, 1)

    project.edit("src/lib.rs", "1", "return 1;")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    for _ in range(2):
        findings = project.check(expect=1).findings
        assert places(findings) == [("src/lib.rs", "clippy::needless_return")]
    assert not (project.root / "target").exists()


def test_an_ack_made_on_a_log_of_clippy_holds_for_the_local_run(project):
    """The log is made from Cargo's messages in the way of clippy-sarif."""
    crate(project, 'pub fn f() -> u8 {\n    _ = "é😀"; return 1;\n}\n')
    command = ["cargo", "clippy", "--message-format=json", f"--target-dir={project.folder}/target"]
    lines = subprocess.check_output(command, cwd=project.root).splitlines()
    [said] = [each["message"] for each in map(json.loads, lines) if "message" in each]
    [span] = said["spans"]
    region = {
        f"{end}{kind.title()}": span[f"{kind}_{end}"]
        for end in ("start", "end")
        for kind in ("line", "column")
    }
    place = {"artifactLocation": {"uri": span["file_name"]}, "region": region}
    result = {
        "ruleId": said["code"]["code"],
        "message": {"text": said["message"]},
        "locations": [{"physicalLocation": place}],
    }
    run = {"tool": {"driver": {"name": "clippy"}}, "results": [result]}
    log = project.write("../log.sarif", json.dumps({"version": "2.1.0", "runs": [run]}))
    project.settings("detect = false\n")
    project.reef("ingest", str(log), expect=0)
    project.ack("src/lib.rs:2")

    project.reef("forget", "clippy", expect=0)
    only(project, "clippy")
    project.check(expect=0)
    assert statuses(project, "clippy::needless_return") == {"src/lib.rs": "suppressed"}


def test_init_takes_only_the_commands_that_lint():
    lines = (
        "cargo fmt --check",
        "cargo clippy --locked -- -D warnings",
        "staticcheck -tags x ./...",
    )

    uses = [use_in(line.split(), "a hook") for line in lines]

    assert [use and use.args for use in uses] == [None, ["--", "-D", "warnings"], ["-tags", "x"]]


@pytest.mark.parametrize(
    ("server", "said", "rule"),
    [
        ("rust-analyzer", {"source": "clippy", "code": "eq_op"}, "clippy::eq_op"),
        ("rust-analyzer", {"source": "rustc", "code": "dead_code"}, "dead_code"),
        ("golangci-lint-langserver", {"source": "gosec", "message": "gosec: G304: x"}, "G304"),
    ],
)
def test_a_language_server_gives_the_rules_of_the_command_line(server, said, rule):
    it = shipped()[source_of(ServerIdentity([server]), Settings())]
    start = {"line": 0, "character": 0}
    diagnostic = {"range": {"start": start, "end": start}, "message": "x"} | said

    [report] = reports_of([diagnostic], it, "a", Text("x\n"), Unit.UTF16, bool)

    assert report.code == rule


def test_a_header_counts_as_checked_only_through_a_source_file(project):
    need("clang-tidy"), need("cppcheck")
    project.write(".clang-tidy", "Checks: -*,misc-redundant-expression\nHeaderFilterRegex: seen\n")
    project.write(".cppcheck-suppressions", "zerodiv\n")
    project.settings('analyzers.cppcheck.args = ["-Iinclude"]\n')
    entry = {"file": "../a.c", "command": "cc -I../include -c ../a.c"}
    entry["directory"] = str(project.root / "build")
    project.write("build/compile_commands.json", json.dumps([entry]))
    project.write(
        "a.c", '#include "seen.h"\n#include "filtered.h"\nint f(int x) { return x / 0; }\n'
    )
    project.write("unlisted.c", '#include "seen.h"\nint g(int x) { return x == x; }\n')
    for name in ("seen", "filtered", "orphan"):
        project.write(f"include/{name}.h", f"int {name};\n")

    # Cppcheck reads this one only under a macro, which its list of headers does not show.
    project.write("b.c", '#ifdef B\n#include "b.h"\n#endif\n')
    project.write("b.h", "void b(void) { int a[1]; a[1] = 0; }\n")

    result = project.check(expect=1)

    assert places(result.findings) == [
        ("b.h", "arrayIndexOutOfBounds"),
        ("unlisted.c", "misc-redundant-expression"),
    ]
    assert [coverage(result, name) for name in ("clang-tidy", "cppcheck")] == [(4, 3), (6, 1)]
