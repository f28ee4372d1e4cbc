"""What an analyzer reads counts, also where git ignores it or the settings exclude it."""

import sys
import time
from dataclasses import dataclass, field

import pytest

from reef_lsp.files import unlisted
from reef_lsp.files.listing import list_files
from tests.analyzers.tools import TOOLS, state

STRICT = '{"compilerOptions": {"strict": true, "types": []}}'
LENIENT_MYPY = "[mypy]\nignore_missing_imports = True\n"
CALLER = 'from lib import f\nf("s")\n'
CALLEE = "def f(x: int) -> None: ...\n"
PACKAGES = f"env/lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"


@dataclass
class Case:
    """It is clean with `before`, and has a finding once `after` is written too."""

    analyzer: str
    ignored: str
    before: dict
    after: dict
    variables: dict = field(default_factory=dict)


def app(strict):
    return f'{{"compilerOptions": {{"strict": {strict}, "types": []}}, "include": ["../app"]}}'


CASES = {
    "mypy: a new module": Case(
        "mypy", "lib.py", {"mypy.ini": LENIENT_MYPY, "a.py": CALLER}, {"lib.py": CALLEE}
    ),
    "mypy: a new folder of stubs": Case(
        "mypy",
        "stubs/",
        {"mypy.ini": LENIENT_MYPY + "mypy_path = stubs\n", "a.py": CALLER},
        {"stubs/lib.pyi": CALLEE},
    ),
    "mypy: a named environment": Case(
        "mypy",
        "env/",
        {"mypy.ini": LENIENT_MYPY + "python_executable = env/bin/python\n", "a.py": CALLER},
        {f"{PACKAGES}/lib/__init__.py": CALLEE, f"{PACKAGES}/lib/py.typed": ""},
    ),
    "mypy: git's rules": Case(
        "mypy",
        "old/",
        {"mypy.ini": "[mypy]\nexclude_gitignore = True\n", "a.py": "", "old/b.py": "missing\n"},
        {".gitignore": ""},
    ),
    "pyright: a new stub": Case(
        "pyright",
        "*.pyi",
        {"pyrightconfig.json": "{}", "a.py": CALLER, "lib.py": "def f(x): ...\n"},
        {"lib.pyi": CALLEE},
    ),
    "pyright: a named environment": Case(
        "pyright",
        "env/",
        {
            "pyrightconfig.json": '{"venvPath": ".", "venv": "env", "reportMissingImports": false}',
            "a.py": CALLER,
        },
        {f"{PACKAGES}/lib/__init__.py": CALLEE},
    ),
    "tsc: new declarations": Case(
        "tsc",
        "env.d.ts",
        {
            "tsconfig.json": STRICT,
            "a.ts": "interface Env {[key: string]: any}\n"
            "declare const env: Env;\nconst port: string = env.PORT;\n",
        },
        {"env.d.ts": "interface Env {PORT: number}\n"},
    ),
    "tsc: a client generated among the packages": Case(
        "tsc",
        "node_modules/",
        {
            "tsconfig.json": STRICT,
            "a.ts": 'import {user} from "client";\nuser.name;\n',
            "node_modules/client/index.d.ts": 'export * from "../.made/index";\n',
            "node_modules/.made/index.d.ts": "export const user: {name: string};\n",
        },
        {"node_modules/.made/index.d.ts": "export const user: {title: string};\n"},
    ),
    "tsc: a generated reference": Case(
        "tsc",
        ".made/",
        {
            "tsconfig.json": '{"files": [], "references": [{"path": "./.made/tsconfig.a.json"}]}',
            ".made/tsconfig.a.json": app("false"),
            "app/a.ts": "export function f(x) { return x; }\n",
        },
        {".made/tsconfig.a.json": app("true")},
    ),
    "oxlint: a regenerated import": Case(
        "oxlint",
        "made/",
        {
            ".oxlintrc.json": '{"plugins": ["import"], "rules": {"import/named": "error"}}',
            "a.js": 'import {f} from "./made/x.js";\nf();\n',
            "made/x.js": "export const f = 1;\n",
        },
        {"made/x.js": "export const other = 1;\n"},
    ),
    "eslint: a variable": Case(
        "eslint",
        "",
        {
            "eslint.config.mjs": "export default [{rules: "
            '{"no-debugger": process.env.NODE_ENV === "live" ? "error" : "off"}}];\n',
            "a.js": "debugger;\n",
        },
        {},
        {"NODE_ENV": "live"},
    ),
    "biome: the repository's own rules": Case(
        "biome",
        "dist/",
        {
            "biome.json": '{"vcs": {"enabled": true, "clientKind": "git", "useIgnoreFile": true}}',
            ".git/info/exclude": "old/\n",
            "old/a.js": "debugger;\n",
        },
        {".git/info/exclude": ""},
    ),
    "biome: the user's configuration": Case(
        "biome",
        "",
        {"../config/biome/biome.json": TOOLS["biome"].lenient, "a.js": "debugger;\n"},
        {"../config/biome/biome.json": "{}"},
    ),
    "semgrep: included rules": Case(
        "semgrep",
        "",
        {
            TOOLS["semgrep"].config_file: TOOLS["semgrep"].config,
            ".semgrepignore": ":include more-rules\n",
            "more-rules": "old/\n",
            "a.py": "print(1)\n",
            "old/b.py": TOOLS["semgrep"].flawed,
        },
        {"more-rules": "nothing\n"},
    ),
    "shellcheck: a script on the source path": Case(
        "shellcheck",
        "lib/",
        {
            ".shellcheckrc": "shell=bash\nsource-path=lib\n",
            "a.sh": '. env.sh\necho "$v"\n',
            "lib/env.sh": "v=1\n",
        },
        {"lib/env.sh": "w=1\n"},
    ),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_change_makes_the_result_stale(project, case):
    TOOLS[case.analyzer].choose(project)
    if case.ignored == "env/":
        project.run(sys.executable, "-m", "venv", "--without-pip", "env")
    for path, content in {".gitignore": case.ignored, **case.before}.items():
        project.write(path, content)
    project.git("add", "--all")
    project.git("add", "--force", ".reef", *(p for p in case.before if p.startswith("old/")))
    project.check(expect=0)
    assert state(project, case.analyzer) == "fresh"

    for path, content in case.after.items():
        project.write(path, content)
    project.env |= case.variables

    assert state(project, case.analyzer) == "stale"
    project.check(expect=1)


def test_environments_caches_and_bulk_are_not_taken_for_generated_code(project, monkeypatch):
    kept = ["made/deep/a.py", "src/b_pb2.py", "vendor/c.py"]
    foreign = ["env/pyvenv.cfg", "env/a.py", "made/cache/CACHEDIR.TAG", "node_modules/a/b.js"]
    for path in ("src/b.py", *kept, *foreign, *(f"data/{n}.py" for n in range(6))):
        project.write(path, "")
    project.write(".gitignore", "made/\n*_pb2.py\nenv/\ndata/\nnode_modules/\n")
    monkeypatch.setattr(unlisted, "MAX_ENTRIES", 5)
    assert unlisted.unlisted_files(project.root, list_files(project.root, ["vendor/"])) == kept


def test_a_folder_is_read_again_once_it_has_changed(project, monkeypatch):
    monkeypatch.setattr("reef_lsp.files.disk.SETTLED_NS", 0)
    project.write(".gitignore", "*_pb2.py\n")
    project.write("src/a.py", "")
    listing = list_files(project.root)
    time.sleep(0.05)  # past a tick of the file system's clock
    assert unlisted.unlisted_files(project.root, listing) == []

    project.write("src/a_pb2.py", "")

    assert unlisted.unlisted_files(project.root, listing) == ["src/a_pb2.py"]
