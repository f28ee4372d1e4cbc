"""Which file a log means, wherever it was made; and never one outside the workspace."""

import os

import pytest

from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Span, SubjectKind
from tests.analyzers.sarif.logs import location, region, result, run
from tests.support.needs import linux_only, posix_only

EXTERNAL = None


def files_for(folder, files, uris, /, **options):
    for file in files:
        folder.write(file)
    reports = folder.read(run(*map(result, uris)), **options).reports
    for report, uri in zip(reports, uris, strict=True):
        assert report.subject_kind is SubjectKind.FILE or report.path == uri
    return [r.path if r.subject_kind is SubjectKind.FILE else EXTERNAL for r in reports]


@pytest.mark.parametrize(
    "uri",
    [
        "src/é b.py",
        "./src/../src/%C3%A9%20b.py",
        "src\\é b.py",
        "src%5Cé b.py",
        "{root}/src/é b.py",
        "file://{root}/src/%C3%A9%20b.py",
        "file:{root}/src/é b.py",
        "file://localhost{root}/src/é b.py",
        "/src/é b.py",
        "file:///container/src/é b.py",
        "file://server/share/src/é b.py",
        "file:///C:/Users/me/code/src/é b.py",
        "file:///c%3A/code/SRC/é b.py",
        "D:\\a\\repo\\repo\\src\\é b.py",
        "\\\\?\\C:\\code\\src\\é b.py",
    ],
)
def test_every_spelling_of_a_path(folder, uri):
    assert files_for(folder, ["src/é b.py"], [uri.format(root=folder.root)]) == ["src/é b.py"]


@posix_only("`?` in a file's name")
def test_a_name_that_only_looks_encoded(folder):
    assert files_for(folder, ["a%20b#c?.py"], ["a%20b#c?.py"]) == ["a%20b#c?.py"]


@linux_only("file names that are not UTF-8")
def test_a_name_that_is_not_utf8(folder):
    try:
        folder.write(os.fsdecode(b"caf\xe9.py"))
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert files_for(folder, [], ["caf%E9.py"]) == ["caf\\xe9.py"]


@pytest.mark.parametrize(
    ("files", "uris", "expected"),
    [
        # One root holds for the whole run.
        (["a.py", "b.py"], ["/ci/a.py", "/ci/old/b.py"], ["a.py", EXTERNAL]),
        (["a.py", "b.py", "c.py"], ["/ci/a.py", "/ci/b.py", "/x/c.py"], ["a.py", "b.py", EXTERNAL]),
        (["a.py", "p/a.py", "p/b.py"], ["/ci/p/a.py", "/ci/p/b.py"], ["p/a.py", "p/b.py"]),
        (["a.py", "b.py"], ["{root}/a.py", "/elsewhere/b.py"], ["a.py", EXTERNAL]),
        (["a.py"], ["{root}/old/a.py"], [EXTERNAL]),
        # A hosted runner's checkout is known.
        (["a.py", "p/a.py"], ["/home/runner/work/r/r/p/a.py"], ["p/a.py"]),
        (["a.py"], ["/home/runner/work/r/r/old/a.py"], [EXTERNAL]),
        # Installed code is not the workspace's.
        (["utils.py", "json/utils.py"], ["/usr/lib/python3/json/utils.py"], [EXTERNAL]),
        (["index.js"], ["/ci/node_modules/left/index.js"], [EXTERNAL]),
        (["index.js"], ["/usr/src/app/index.js"], ["index.js"]),
        # The tool saw only one folder.
        (["api/a.py"], ["/src/a.py"], ["api/a.py"]),
        (["a.py", "api/a.py", "api/b.py"], ["/src/a.py", "/src/b.py"], ["api/a.py", "api/b.py"]),
        (["web/src/a.js"], ["src/a.js"], ["web/src/a.js"]),
        # A base name alone is not enough.
        (["api/a.py"], ["/some/other/a.py"], [EXTERNAL]),
        (["api/a.py"], ["a.py"], [EXTERNAL]),
        (["a.py"], ["old/a.py", "../a.py", "https://example.com/a.py"], [EXTERNAL] * 3),
    ],
)
def test_logs_from_another_root(folder, files, uris, expected):
    assert files_for(folder, files, [uri.format(root=folder.root) for uri in uris]) == expected


@pytest.mark.parametrize(
    ("files", "uri", "options"),
    [
        (["a.py", "src/a.py"], "file:///src/a.py", {"/src/": "a.py", "/": "src/a.py"}),
        (["a.py", "p/a.py"], "C:\\w\\p\\a.py", {"c:/w/p/": "a.py", "c:/w/": "p/a.py"}),
        (["x/a.py", "y/a.py"], "/src/a.py", {"/src/=x/": "x/a.py", "/src/=y/": "y/a.py"}),
        (["x/s/a.py", "y/s/a.py"], "s/a.py", {".=x/": "x/s/a.py", ".=y/": "y/s/a.py"}),
    ],
)
def test_an_ambiguous_path_offers_options_that_settle_it(folder, files, uri, options):
    with pytest.raises(ReefError, match="ambiguous") as raised:
        files_for(folder, files, [uri])
    for option, file in options.items():
        assert f"`--strip-prefix {option}`" in raised.value.remedy
        assert files_for(folder, files, [uri], strip_prefixes=[option]) == [file]


@pytest.mark.parametrize("prefix", ["/ci", "/ci/", "file:///ci/"])
def test_a_given_prefix_ends_the_guessing(folder, prefix):
    uris = ["/ci/a.py", "/ci/old/a.py", "/cinema/a.py", "/ci/../a.py"]
    assert files_for(folder, ["a.py"], uris, strip_prefixes=[prefix]) == ["a.py", *[EXTERNAL] * 3]


def test_a_prefix_cannot_lead_out_of_the_workspace(folder):
    with pytest.raises(ReefError, match="cannot use --strip-prefix"):
        folder.read(run(), strip_prefixes=["/ci=../other"])


def test_relative_paths_are_tried_against_the_folder_first(folder):
    found = files_for(folder, ["a.py", "b.py", "p/a.py"], ["a.py", "b.py", "../a.py"], folder="p")
    assert found == ["p/a.py", "b.py", "a.py"]


@pytest.mark.parametrize(
    "bases",
    [
        {"SRC": {"uri": "src/", "uriBaseId": "ROOT"}, "ROOT": {}},
        {"SRC": {"uri": "src", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///C:/repo/"}},
        {"SRC": {"uri": "src/", "uriBaseId": "SRC"}},
    ],
)
def test_base_ids(folder, bases):
    folder.write("a.py")
    folder.write("src/a.py")
    found = folder.report(
        result(locations=[location("a.py", base="SRC")]), originalUriBaseIds=bases
    )
    assert found.path == "src/a.py"


def test_an_artifact_index(folder):
    folder.write("b.py")
    found = folder.report(
        result(locations=[{"physicalLocation": {"artifactLocation": {"index": 1}}}]),
        artifacts=[
            {"location": {"uri": uri, "uriBaseId": "%SRCROOT%"}} for uri in ("a.py", "b.py")
        ],
    )
    assert (found.subject_kind, found.path) == (SubjectKind.FILE, "b.py")


def test_an_ignored_file_is_a_file(folder):
    folder.write(".gitignore", "build/\n")
    assert files_for(folder, ["build/a.py"], ["/ci/build/a.py"]) == ["build/a.py"]


def test_nothing_outside_the_workspace_is_named_as_a_file(folder):
    outside = folder.root.parent / "secret.txt"
    outside.write_text("secret\n")
    (folder.root / "link.txt").symlink_to(outside)
    (folder.root / "up").symlink_to(outside.parent)
    uris = ["../secret.txt", "%2e%2e/secret.txt", str(outside), "link.txt", "up/secret.txt"]
    assert files_for(folder, [".git/config"], [*uris, ".git/config"]) == [EXTERNAL] * 6
    related = [location(uri, region(1)) for uri in uris]
    assert folder.report(result(relatedLocations=related)).related == ()


def test_a_missing_file_keeps_its_path_and_line(folder):
    report = folder.report(result("file:///C:/gone%20away.c", region(3, 2, 6)))
    assert (report.subject_kind, report.path) == (SubjectKind.EXTERNAL, "file:///C:/gone%20away.c")
    assert report.span == Span(3, 2, 3, 6)


@pytest.mark.parametrize("locations", [None, [], [{}], [location("")], [location(".", region(1))]])
def test_a_result_without_a_file_is_about_the_project(folder, locations):
    report = folder.report(result(locations=locations))
    assert (report.subject_kind, report.path, report.span) == (SubjectKind.PROJECT, ".", None)


def test_an_accent_may_be_spelled_in_two_ways(folder):
    folder.write("caf\u00e9.py")
    assert folder.report(result("cafe\u0301.py")).path == "caf\u00e9.py"


def test_an_outside_file_is_not_taken_for_ours_by_its_base_name(folder):
    folder.write("app/m.py")
    folder.write("util.py")
    reports = folder.read(run(result("app/m.py"), result("file:///opt/other/util.py"))).reports
    assert sorted(report.subject_kind for report in reports) == ["external", "file"]
