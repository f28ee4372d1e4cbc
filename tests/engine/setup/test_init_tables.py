"""What `reef init` makes of hooks and scripts. Nothing here runs or installs an analyzer."""

import json
import textwrap
import tomllib

import pytest
import yaml

from reef_lsp.engine import Workspace, list_sources
from reef_lsp.engine.setup import hook_file
from reef_lsp.model.errors import ReefError

HOOKS = ".pre-commit-config.yaml"
RUFF = "https://example.invalid/astral-sh/ruff-pre-commit"
MYPY = "git@example.invalid:pre-commit/mirrors-mypy.git"


@pytest.fixture
def init(project, monkeypatch):
    monkeypatch.setenv("REEF_HOME", str(project.home))
    project.write("a.py", "x = 1\n")

    def run():
        workspace = Workspace(project.root, consent=True)
        run.notes = "\n".join(list_sources(workspace.snapshot()).notes)
        run.files = {s.name: list(s.files) for s in workspace.snapshot().local}
        workspace.close()
        return tomllib.loads(project.read(".reef/config.toml").removeprefix("\ufeff"))["analyzers"]

    return run


def hooks(project, repo, rev, *entries, **top):
    config = {**top, "repos": [{"repo": repo, "rev": rev, "hooks": list(entries)}]}
    project.write(HOOKS, yaml.safe_dump(config))


@pytest.mark.parametrize(
    ("rev", "packages"),
    [
        ("v0.15.20", ["ruff==0.15.20"]),
        ("0.10", ["ruff==0.10"]),
        ("'c60c980e56'  # frozen: v0.15.9", ["ruff==0.15.9"]),
        ("v0.0.280", ["ruff==0.1.*"]),
        ("c60c980e56", None),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_mirrors_rev_is_the_pin(project, init, rev, packages, encoding):
    text = f"repos:\r\n- repo: {RUFF}\r\n  rev: {rev}\r\n  hooks:\r\n  - id: ruff\r\n"
    project.write(HOOKS, text.encode(encoding))
    assert init()["ruff"].get("packages") == packages


def test_args_that_fix_or_change_the_output_are_dropped(project, init):
    args = ["--fix", "--output-format", "github", "-q", "--select", "S,B", "--exit-non-zero-on-fix"]
    hooks(project, RUFF, "v0.15.0", {"id": "ruff", "args": args}, {"id": "ruff-format"})
    assert init() == {"ruff": {"packages": ["ruff==0.15.0"], "args": ["--select", "S,B"]}}


def test_a_mirror_has_default_args_and_takes_dependencies(project, init):
    more = ["types-requests", "git+https://example.invalid/x"]
    hooks(project, MYPY, "v1.15.0", {"id": "mypy", "additional_dependencies": more})
    table = init()["mypy"]
    assert table["packages"] == ["mypy==1.15.0", "types-requests"]
    assert table["args"] == ["--ignore-missing-imports", "--scripts-are-modules"]
    assert "example.invalid/x" in init.notes


@pytest.mark.parametrize(
    ("repo", "hook", "source", "table"),
    [
        (
            "pre-commit-terraform",
            {"id": "terraform_tflint", "args": ["--args=--only=a", "--hook-config=--b=c"]},
            "tflint",
            {"args": ["--only=a"]},
        ),
        ("checkov", {"id": "checkov"}, "checkov", {"packages": ["checkov==3.2.1"]}),
        (
            "markdownlint-cli2",
            {"id": "markdownlint-cli2", "args": ["--fix"]},
            "markdownlint",
            {"packages": ["markdownlint-cli2@3.2.1"]},
        ),
    ],
)
def test_hooks_for_what_is_not_code(project, init, repo, hook, source, table):
    project.write("a.tf", "")
    project.write("a.md", "")
    hooks(project, f"https://example.invalid/{repo}", "v3.2.1", hook)
    assert init()[source] == table


def test_names_for_a_private_index_are_not_taken_to_the_public_one(project, init):
    more = ["--index-url=https://example.invalid", "our-stubs"]
    hooks(project, MYPY, "v1.15.0", {"id": "mypy", "additional_dependencies": more})
    assert "our-stubs" not in str(init())


def test_regular_expressions_keep_their_meaning(project, init):
    for path in ("src/a.py", "src/gen_1.py", "src/vendor/a.py", "tools/a.py", "tools/b.ipynb"):
        project.write(path, "")
    first = {"id": "ruff", "files": "^src/", "exclude": "(?x)^(\n  src/gen_\\d\\.py  # made\n)$"}
    second = {"id": "ruff", "files": "^tools/", "types_or": ["python", "pyi"]}
    hooks(project, RUFF, "v0.15.0", first, second, exclude="vendor")
    init()
    assert init.files == {"ruff": ["src/a.py", "tools/a.py"]}


def test_hooks_with_other_args_are_sources_of_their_own(project, init):
    project.write("b.py", "")
    first = {"id": "mypy", "files": "^a", "args": ["--strict"]}
    hooks(project, MYPY, "v1.15.0", first, {"id": "mypy", "files": "^b", "args": []})
    assert init()["mypy-2"]["based-on"] == "mypy"
    assert (init.files["mypy"], init.files["mypy-2"]) == (["a.py"], ["b.py"])


@pytest.mark.parametrize(
    ("entry", "table"),
    [
        (
            "uv run --frozen ruff check --fix --preview src",
            {"args": ["--preview"], "include": ["/src"]},
        ),
        (
            "bash -c 'ruff format . && python -m ruff check --select F .'",
            {"args": ["--select", "F"]},
        ),
        ("ruff format src", {}),
        ("echo ruff check src", {}),
    ],
)
def test_local_hooks(project, init, entry, table):
    hook = {"id": "x", "entry": entry, "language": "system", "pass_filenames": False, "files": "^z"}
    project.write("src/b.py", "")
    hooks(project, "local", "", hook)
    assert init()["ruff"] == table


def test_scripts_and_a_project_that_stands_apart(project, init):
    scripts = {
        "build": "tsc -p tsconfig.build.json",
        "lint": "eslint --cache src --ext .ts --max-warnings 0 && prettier --check .",
        "typecheck": "tsc --noEmit",
    }
    project.write("package.json", json.dumps({"scripts": scripts}))
    project.write("examples/one/package.json", '{"dependencies": {"react": "19"}}')
    for path in ("tsconfig.json", ".eslintrc.json", "src/a.ts", "node_modules/x"):
        project.write(path, "{}")
        project.write(f"examples/one/{path}".replace("node_modules/", ""), "{}")
    tables = init()
    apart = ["/examples/one/"]
    assert tables["eslint"] == {"args": ["--ext", ".ts"], "include": ["/src"], "exclude": apart}
    assert tables["tsc"] == {"exclude": apart}
    assert "tsc leaves out examples/one/" in init.notes


def test_listing_does_not_widen_a_monorepos_analyzer(project, init):
    project.script("api/.venv/bin/bandit", "")
    project.write("api/.bandit", "[bandit]\n")
    project.write("api/b.py", "")
    init()
    assert init.files["bandit"] == ["api/b.py"]


@pytest.mark.parametrize(
    "typed",
    [
        '# Ours\n[analyzers.ruff]  # a\nargs = [\n  "--preview",  # b\n]\n\n# Strict\n[policy]\n',
        'analyzers = { ruff = { args = ["--preview"] } }  # Ours\n',
        '# Ours\nanalyzers.ruff.args = ["--preview"]',
    ],
)
def test_what_people_typed_stays(project, init, typed):
    project.settings(("\ufeff" + typed.replace("\n", "\r\n")).encode())
    repos = [
        {"repo": RUFF, "rev": "v0.15.0", "hooks": [{"id": "ruff", "args": ["--select=F"]}]},
        {"repo": MYPY, "rev": "v1.15.0", "hooks": [{"id": "mypy"}]},
    ]
    project.write(HOOKS, yaml.safe_dump({"repos": repos}))
    tables = init()
    assert tables["ruff"] == {"args": ["--preview"], "packages": ["ruff==0.15.0"]}
    assert "mypy" in tables
    text = project.read(".reef/config.toml")
    assert text.startswith("\ufeff")
    assert all(f"#{comment.splitlines()[0]}" in text for comment in typed.split("#")[1:])
    assert "\n" not in typed or "\n" not in text.replace("\r\n", "")
    init()
    assert project.read(".reef/config.toml") == text


def test_a_pin_follows_pre_commit_until_a_person_changes_it(project, init):
    for version in ("0.15.0", "0.15.1"):
        hooks(project, RUFF, f"v{version}", {"id": "ruff"})
        assert init()["ruff"]["packages"] == [f"ruff=={version}"]
    project.edit(".reef/config.toml", '"ruff==0.15.1"', '"ruff==0.14.0"')
    assert init()["ruff"]["packages"] == ["ruff==0.14.0"]
    assert "is kept" in init.notes


def test_a_broken_file_is_named_and_nothing_is_written(project, init):
    project.write(HOOKS, "repos: [")
    with pytest.raises(ReefError, match=r"pre-commit-config\.yaml cannot be read"):
        init()
    assert not (project.root / ".reef").exists()


@pytest.mark.parametrize("indent", ["", "  "])
@pytest.mark.parametrize("more", ["", "  # Then this\n  - id: format\n"])
def test_hooks_are_swapped_and_added_with_every_comment_kept(indent, more):
    repo = f"# Lint\n- repo: x\n  rev: v1  # old\n  hooks:\n  - id: a\n    args: [--fix]\n{more}"
    text = f"# Top\nrepos:\n{textwrap.indent(repo, indent)}\n# Service\nci: {{skip: []}}"
    after = hook_file.with_check_hook(hook_file.with_fix_hook(text, [(0, 0)], is_there=False))
    ids = [hook["id"] for repo in yaml.safe_load(after)["repos"] for hook in repo["hooks"]]
    assert ids == ["reef-fix", *["format"] * bool(more), "reef"]
    assert all(line in after for line in text.splitlines() if line.lstrip().startswith("#"))


def test_a_layout_that_cannot_be_edited_is_refused():
    with pytest.raises(ReefError, match="by hand"):
        hook_file.with_check_hook("repos: [{repo: x, hooks: [{id: a}]}]\n")


def test_a_hook_with_no_files_is_not_made_a_source_that_fails(project, init):
    hooks(project, MYPY, "v1.15.0", {"id": "mypy", "files": "^nowhere/"})
    assert list(init()) == ["ruff"]


@pytest.mark.parametrize(
    ("other", "args"), [("mypy src", ["src"]), ("mypy", None), ("mypy $(X)", None)]
)
def test_a_type_checker_gets_its_targets_if_all_commands_agree(project, init, other, args):
    project.script(".venv/bin/mypy", "")
    project.write("mypy.ini", "[mypy]\n")
    project.write("src/b.py", "")
    project.write("tox.ini", "[testenv]\ndeps =\n  mypy\ncommands = mypy --pretty {posargs:src}\n")
    project.write("Makefile", f"mypy:\n\t@{other}\n")
    assert init()["mypy"].get("args") == args


def test_a_comment_stays_with_the_table_below_it(project, init):
    hooks(project, RUFF, "v0.15.20", {"id": "ruff", "args": ["--preview"]})
    project.settings("[analyzers.ruff]\ntimeout = 50\n\n# Agreed in May\n[policy]\n")
    assert init()["ruff"].keys() == {"timeout", "packages", "args"}
    assert project.read(".reef/config.toml").endswith("]\n\n# Agreed in May\n[policy]\n")


def test_a_pin_that_was_emptied_stays_so(project, init):
    hooks(project, RUFF, "v0.15.20", {"id": "ruff"})
    init()
    project.edit(".reef/config.toml", '["ruff==0.15.20"]', "[]")
    assert init()["ruff"]["packages"] == []
