"""The shipped definitions, and tables in the settings that say what a definition can."""

import re

import pytest

from reef_lsp.analyzers import definition, languages
from reef_lsp.analyzers.rule_classes import is_about_secret
from reef_lsp.model.report import Report, Severity
from reef_lsp.settings.reading import parse
from tests.analyzers.cases import CASES
from tests.analyzers.tools import TOOLS, only, places, state, statuses

LINT = """
    import pathlib, re, sys

    words = sys.argv[1:]
    config = pathlib.Path("house.cfg").read_text()
    if "--version" in words:
        sys.exit(print("house", config.split()[0]))
    if "--list" in words:
        sys.exit(print(*(f for f in pathlib.Path().rglob("*.py") if f.stem != "old"), sep="\\n"))
    for name in (word for word in words if word.endswith(".py") and "mute" not in word):
        print("read", name, file=sys.stderr)
        for number, line in enumerate(open(name), 1):
            if "TODO" in line and ("--all" in words or "house: skip" not in line):
                print(f"{name}:{number}:{line.index('TODO')}: H1 a thing to do")
            if "???" in line:
                print(f"{name}:{number}:0: H0 cannot read this")
"""
HOUSE = r"""
    detect = false

    [analyzers.house]
    languages = ["Python"]
    files = ["*.{py,pyi}"]
    scope = "file"
    config-files = ["house.cfg"]
    needs-config = true
    command = ["tools/house", "{args}", "{files}"]
    list-files = ["tools/house", "--list"]
    version-args = ["--version"]
    min-version = "2.1"
    format = "lines"
    pattern = '(?P<path>.+?):(?P<line>\d+):(?P<column>\d+): (?P<code>H\d) (?P<message>.+)'
    files-read = '^read (.+)'
    first-column = 0
    rule-url = "https://example.invalid/{code}"
    rules = { syntax = "H0", security = "H1", unnecessary = "H1" }

    [analyzers.house.comments]
    ignore-args = ["--all"]
    forms = [{ pattern = 'house: skip (?P<codes>H\d)' }]
"""


@pytest.fixture
def house(project):
    project.script("tools/house", LINT)
    project.settings(HOUSE)
    project.write("svc/house.cfg", "2.10.0")
    project.write("svc/a.py", "x = 'TODO'\n")
    return project


@pytest.mark.parametrize("name", definition.shipped())
def test_a_shipped_definition_is_sound(name):
    it = definition.shipped()[name]

    for _, pattern in definition.expressions_in(it):
        re.compile(pattern)
    assert all(languages.advice_for(language) for language in it.languages)
    assert bool(it.comments.forms) == bool(it.comments.hint)
    if it.command:
        assert it.scope and it.min_version and it.version_args
        assert name in TOOLS or name in CASES
        definition.check_json(name, it)


def test_a_table_defines_a_whole_analyzer(house):
    for name in ("outside", "svc/old"):
        house.write(f"{name}.py", "x = 'TODO'\n")
    house.write("svc/b.py", "")

    result = house.check(expect=1)

    [finding] = result.findings
    keys = ("subjectId", "column", "url", "tags")
    expected = ["svc/a.py", 6, "https://example.invalid/H1", ["unnecessary"]]
    assert [finding[key] for key in keys] == expected
    assert result.sources["house"]["version"] == "2.10.0"
    house.write("svc/b.py", "x = 1\n")
    assert statuses(house, "H1") == {"svc/a.py": "open"}
    house.ack("svc/a.py:1")
    assert [ack["scope"] for ack in house.acks()] == ["flow"]


def test_a_defined_analyzer_is_held_to_its_proof(house):
    house.check(expect=1)

    house.write("svc/a.py", "# ???\n")
    assert {f["code"] for f in house.check().findings if "unchecked" in f["tags"]} == {"H0"}
    assert statuses(house, "H1") == {"svc/a.py": "stale"}
    house.write("svc/mute.py", "")
    assert "svc/mute.py" in house.check(expect=2).sources["house"]["detail"]
    house.write("svc/house.cfg", "2.0.9")
    assert "needs 2.1 or later" in house.check(expect=2).sources["house"]["detail"]


def test_a_defined_analyzers_comments_are_adopted(house):
    house.write("svc/a.py", "x = 'TODO'  # house: skip H1 only an example\n")

    house.reef("adopt", "--remove-comments", expect=0)

    assert "house: skip" not in house.read("svc/a.py")
    assert [ack["reason"] for ack in house.acks()] == ["only an example"]
    house.check(expect=0)


def test_a_defined_analyzers_acks_follow_a_renamed_rule(house):
    house.check(expect=1)
    house.ack("svc/a.py:1")
    house.edit("tools/house", "H1", "H2")
    house.check(expect=1)

    house.edit(".reef/config.toml", "rules = {", 'rules = { renamed.H1 = "H2",')

    house.check(expect=0)


def test_a_table_overrides_only_the_keys_that_it_has(project):
    only(project, "ruff", files=["src/*.py"], more_files=[], args=["--select=F401"])
    for name in ("a.py", "src/a.py"):
        project.write(name, "import os\n")

    assert places(project.check(expect=1).findings) == [("src/a.py", "F401")]
    assert state(project, "ruff") == "fresh"


def test_a_key_can_be_set_back_to_its_default():
    settings = parse(b"[analyzers.eslint]\nneeds-config = false\nrules.secret = 'x'\n")

    it = definition.definition_of("eslint", settings)

    assert (it.needs_config, it.format, it.rules.secret) == (False, "eslint", "x")
    assert it.rules.renamed == definition.shipped()["eslint"].rules.renamed


def test_a_command_under_a_shipped_name_is_another_program():
    own = definition.definition_of("ruff", parse(b"[analyzers.ruff]\ncommand = ['./lint']\n"))

    assert (own.format, own.stdin, own.bundled, own.files) == ("sarif", (), False, None)
    assert own.rules == definition.shipped()["ruff"].rules


@pytest.mark.parametrize(
    ("source", "code", "expected"),
    [
        ("ruff", "S105", True),
        ("ruff", "S108", False),
        ("bandit", "B107", True),
        ("gitleaks", "jwt", True),
        ("trivy", "github-pat", True),
        ("trivy", "CVE-2024-1234", False),
        ("semgrep", "python.hardcoded-password", True),
        ("scan", "K7", True),
        ("scan", "K8", False),
    ],
)
def test_rules_about_secrets(source, code, expected):
    settings = parse(b"[analyzers.scan]\nrules.secret = 'K7'\n")
    definition.check("scan", settings)

    assert is_about_secret(source, Report(code, "", Severity.WARN, "a"), settings) is expected


def test_languages_and_what_could_check_them():
    found = map(languages.language_of, ("a/b.go", "x.PY", "README.md", "a.toml", "go"))

    assert list(found) == ["Go", "Python", None, None, None]
    assert languages.advice_for("Shell") == "add shellcheck"
    assert "golangci-lint" in languages.advice_for("Go")


def test_a_defined_type_checkers_ack_lapses_with_the_names_that_it_quotes(house):
    house.edit(".reef/config.toml", "rules = {", "rules = { type-checker = true,")
    house.edit("tools/house", "a thing to do", "is no `int`")
    house.check(expect=1)
    house.ack("svc/a.py:1")
    house.check(expect=0)

    house.edit("tools/house", "`int`", "`str`")

    house.check(expect=1)
