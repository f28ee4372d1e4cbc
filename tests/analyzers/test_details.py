"""Links, tags, related locations and fixes; unsaved text; and what comments suppress."""

import json

import pytest
from msgspec.structs import replace

from reef_lsp.analyzers.catalog import active_analyzers
from reef_lsp.files.listing import list_files
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.model.errors import ReefError
from reef_lsp.model.run import Outcome
from reef_lsp.settings.reading import load
from tests.analyzers.tools import TOOLS, each, only, places
from tests.lsp.notebook import saved
from tests.support.needs import linux_only, need


@pytest.fixture
def analyzer_of(project, monkeypatch):
    monkeypatch.setenv("REEF_HOME", str(project.home))

    def build(*, trusted=True, **changes):
        tree = FileTree(project.root, list_files(project.root))
        settings = load(project.root)
        [analyzer] = active_analyzers(
            tree, settings, trusted=trusted, tools_root=project.root, store=None
        )
        return type(analyzer)(replace(analyzer.setup, **changes))

    return build


def applied(fix, source):
    text = Text(source)
    data = text.utf8
    for edit in sorted(fix.edits, key=lambda edit: edit.span, reverse=True):
        start = text.byte_at(edit.span.line, edit.span.column)
        end = text.byte_at(edit.span.end_line, edit.span.end_column)
        data = data[:start] + edit.text.encode() + data[end:]
    return data.decode()


@pytest.mark.parametrize(
    ("name", "config", "source", "fixed"),
    [
        ("ruff", 'lint.select = ["F541"]', 'print("😀", f"é")', 'print("😀", "é")'),
        ("semgrep", None, 'print("😀", repr(1))', 'print("😀", str(1))'),
        ("shellcheck", "shell=sh\ndisable=SC1017,SC1082", '\techo "😀" $1 x', '\techo "😀" "$1" x'),
        (
            "eslint",
            'export default [{rules: {"no-extra-boolean-cast": 2}}];',
            'f("😀"); if (!!x) f();',
            'f("😀"); if (x) f();',
        ),
        ("biome", None, 'f("😀"); let a = 1; f(a);', 'f("😀"); const a = 1; f(a);'),
    ],
)
def test_a_fix_edits_the_right_text(project, analyzer_of, name, config, source, fixed):
    tool = TOOLS[name]
    tool.set_up(project)
    project.write(tool.config_file, config or tool.config)
    above = '"é"\n' if name != "shellcheck" else "# é\n"
    content = f"\ufeff{above}{source}\n".replace("\n", "\r\n")
    project.write(tool.file("a"), content.encode())

    [report] = analyzer_of().run([tool.file("a")]).reports

    assert applied(report.fixes[0], content) == f"{above}{fixed}\n"
    assert report.url.startswith("https://")


@pytest.mark.parametrize(
    ("name", "config", "source", "tag"),
    [
        ("ruff", None, "import os\n", "unnecessary"),
        ("mypy", "[mypy]\nwarn_unused_ignores = true\n", "x = 1  # type: ignore\n", "unnecessary"),
        (
            "mypy",
            "[mypy]\nenable_error_code = deprecated\n",
            "from typing_extensions import deprecated\n"
            "@deprecated('no')\ndef f() -> None: ...\nf()\n",
            "deprecated",
        ),
        ("pyright", '{"reportUnusedImport": true}', "import os\n", "unnecessary"),
        ("bandit", None, "eval(input())\n", "security"),
        ("semgrep", None, "repr(1)\n", "security"),
        ("shellcheck", None, "x=1\n", "unnecessary"),
        ("eslint", 'export default [{rules: {"no-unused-vars": 1}}];', "let x;\n", "unnecessary"),
        ("biome", None, "const x = 1;\n", "unnecessary"),
        ("oxlint", None, "const x = 1;\n", "unnecessary"),
    ],
)
def test_tags_and_links_are_kept(project, name, config, source, tag):
    tool = TOOLS[name]
    tool.set_up(project)
    project.write(tool.config_file, config or tool.config)
    project.write(tool.file("a"), source)

    [finding] = project.check(expect=1).findings

    assert finding["tags"] == [tag]
    assert finding["url"].startswith("https://")


@each("tsc", "tsc5")
def test_tsc_gives_ends_related_locations_and_whole_messages(project, analyzer_of, tool):
    tool.set_up(project)
    project.write("b.ts", "export interface B {\n\tsize: number;\n}\n")
    project.write(
        "a.ts",
        """
        import {B} from "./b";
        export const b: B = {size: "😀"};
        export const f: (n: number) => void = (s: string) => s;
        Math.abs([
        \t"😀"]);
        """,
    )

    first, second, third = analyzer_of().run(["a.ts"]).reports

    [related] = first.related
    assert (related.path, related.span.line, related.span.column) == ("b.ts", 2, 2)
    assert related.message.startswith("The expected type comes from property 'size'")
    assert "Types of parameters 's' and 'n' are incompatible" in second.message
    span = third.span
    assert (span.line, span.column, span.end_line, span.end_column) == (4, 10, 5, 6)


def test_oxlint_gives_related_locations(project):
    TOOLS["oxlint"].set_up(project)
    project.write("a.js", "export class A {\n  x() {}\n  x() {}\n}\n")

    [finding] = project.check(expect=1).findings

    assert [(place["line"], place["column"]) for place in finding["related"]] == [(3, 3)]


def test_bandit_points_at_the_string_in_a_longer_expression(project):
    TOOLS["bandit"].set_up(project)
    project.write("a.py", 'HOSTS = [\n    "example",\n    "0.0.0.0",\n]\n')

    [finding] = project.check(expect=1).findings

    assert [finding[key] for key in ("line", "column", "endLine", "endColumn")] == [3, 5, 3, 14]


def test_basedpyright_obeys_its_baseline_and_does_not_prune_it(project):
    tool = TOOLS["basedpyright"]
    tool.set_up(project)
    project.write("b.py", tool.flawed)
    project.run(need("basedpyright"), "--writebaseline")
    baseline = project.read(".basedpyright/baseline.json")
    project.write("b.py", tool.clean)

    assert project.check(expect=0).findings == []
    assert project.read(".basedpyright/baseline.json") == baseline


@each("ruff", "shellcheck", "eslint")
def test_unsaved_text_is_analyzed_in_place_of_the_file(project, analyzer_of, tool):
    tool.choose(project)
    tool.configure(project, "svc")
    path = tool.file("svc/src/a")
    project.write(path, tool.clean)
    analyzer = analyzer_of()

    flawed = analyzer.run_buffer(path, Text(f"\n{tool.flawed}"))
    broken = analyzer.run_buffer(path, Text(tool.broken))

    assert [(r.path, r.code, r.span.line) for r in flawed.reports] == [(path, tool.code, 2)]
    assert flawed.files[path].outcome is Outcome.ANALYZED
    assert broken.files[path].outcome is Outcome.UNPARSED


@pytest.mark.parametrize(
    ("name", "comment"),
    [
        ("ruff", "# noqa: F401"),
        ("mypy", "# type: ignore[name-defined]  # why"),
        ("bandit", "# nosec B307"),
        ("semgrep", "# nosemgrep: no-repr"),
        ("eslint", "// eslint-disable-line no-debugger"),
    ],
)
def test_what_a_comment_hides_is_reported_on_request(project, analyzer_of, name, comment):
    tool = TOOLS[name]
    tool.set_up(project)
    path, source = tool.file("a"), f"{tool.flawed.strip()}  {comment}\n"
    project.write(path, source)

    assert analyzer_of().run([path]).reports == []
    analyzer = analyzer_of(ignore_comments=True)
    assert analyzer.sees_past_comments
    assert [(r.path, r.code, r.span.line) for r in analyzer.run([path]).reports] == [
        (path, tool.code, 1)
    ]
    assert project.read(path) == source


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ruff", ["check", "--no-fix", "--no-cache", "--output-format=sarif"]),
        ("semgrep", ["scan", "-c", ".semgrep.yml", "--metrics=off", "--sarif", "."]),
        ("biome", ["lint", "--reporter=sarif"]),
        ("oxlint", ["--format=sarif"]),
    ],
)
def test_an_ack_also_covers_the_same_finding_in_the_analyzers_sarif(project, name, options):
    tool = TOOLS[name]
    tool.set_up(project)
    [finding] = project.check(expect=1).findings
    project.ack(finding["findingId"])
    log = project.run(need(name), *options, env={"SEMGREP_ENABLE_VERSION_CHECK": "0"}).out

    clone = project.clone()
    clone.reef("ingest", "-", stdin=log.encode(), expect=0)

    assert [f["status"] for f in clone.findings()] == ["suppressed"]


@each("mypy", "eslint", "tsc", "bandit")
def test_an_older_commit_is_checked_in_a_copy(project, tool):
    tool.set_up(project)
    project.commit()
    project.write(tool.file("b"), f"{tool.clean}{tool.flawed}".replace("missing", "other"))

    assert places(project.check("--since", "HEAD", expect=1).findings) == [
        (tool.file("b"), tool.code)
    ]


def test_the_projects_own_ruff_needs_trust(project, analyzer_of):
    project.write("svc/ruff.toml", 'lint.select = ["F401"]')
    project.write("svc/a.py", "import os\n")
    assert not analyzer_of(trusted=False).is_stand_in
    project.script("svc/.venv/bin/ruff", "open(__file__ + '.ran', 'w')")
    project.write(".gitignore", ".venv\n")

    untrusted = analyzer_of(trusted=False)

    assert [report.code for report in untrusted.run(["svc/a.py"]).reports] == ["F401"]
    assert untrusted.is_stand_in
    assert not untrusted.runs_project_code
    assert not (project.root / "svc/.venv/bin/ruff.ran").exists()
    assert analyzer_of(trusted=True).runs_project_code


def test_ruff_places_a_notebook_finding_on_its_source_line(project):
    TOOLS["ruff"].set_up(project)
    project.write("a.py", "")
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [cell | {"source": ["x = 1\n", "import os"]}]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    project.write("n.ipynb", json.dumps(notebook, indent=1))

    [finding] = project.check(expect=1).findings

    assert project.read("n.ipynb").splitlines()[finding["line"] - 1].strip() == '"import os"'


def test_ruff_offers_no_fix_that_may_reach_another_cell(project):
    project.write("ruff.toml", '[lint]\nselect = ["SIM105", "F401"]\n')
    guarded = "try:\n    f()\nexcept OSError:\n    pass\nimport os"
    project.write("n.ipynb", saved("x = 1", guarded))
    project.reef("fix", "--unsafe")
    sources = ["".join(cell["source"]) for cell in json.loads(project.read("n.ipynb"))["cells"]]
    assert sources == ["x = 1", guarded.removesuffix("\nimport os")]


@linux_only("file names that are not UTF-8")
def test_ruff_tells_apart_names_that_are_not_utf8(project):
    TOOLS["ruff"].set_up(project)
    project.write("a.py", "")
    project.write("caf\udce8.py", "")
    project.write("caf\udce9.py", "import os\n")

    assert places(project.check(expect=1).findings) == [("caf\\xe9.py", "F401")]


def test_ruff_checks_other_files_only_where_its_own_settings_include_them(project, analyzer_of):
    project.write("a.py", "")
    project.write("tool.cgi", "import os\n")
    project.write("pyproject.toml", '[tool.hatch.build]\ninclude = ["*.cgi"]\n')
    assert not analyzer_of().claims("tool.cgi")

    project.write("pyproject.toml", '[tool.ruff]\nextend-include = ["*.cgi"]\n')

    assert places(project.check(expect=1).findings) == [("tool.cgi", "F401")]


def test_mypys_notes_on_an_error_are_not_findings_of_their_own(project):
    TOOLS["mypy"].set_up(project)
    project.write("mypy.ini", "[mypy]\nshow_error_context = true\nshow_error_code_links = true\n")
    project.write("b.py", "def g(a: int) -> None: ...\n")
    project.write("a.py", "from b import g\ndef f() -> None:\n    int([], 1, 2)\n    g(1, b=2)\n")

    overload, keyword = project.check(expect=1).findings

    assert "Possible overload variants" in overload["message"]
    assert '"g" defined' in keyword["message"]


def test_unsaved_text_is_not_clean_where_the_configuration_would_fix_it(project, analyzer_of):
    only(project, "stylelint", executable=need("stylelint"), args=["-c", "own.json"])
    fixing = {"files": ["src/*.css"], "fix": True}
    project.write(
        "own.json", json.dumps({"rules": {"color-hex-length": "short"}, "overrides": [fixing]})
    )
    project.write("src/a.css", "")
    with pytest.raises(ReefError, match="turns `fix` on"):
        analyzer_of().run_buffer("src/a.css", Text("a { color: #ffffff }"))
