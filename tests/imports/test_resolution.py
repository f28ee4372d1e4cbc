import pytest

from reef_lsp.files.text import Text
from reef_lsp.imports.resolver import Resolver, is_config
from reef_lsp.index.extract import extract
from reef_lsp.index.links import targets_of


def loaded(files, path, source):
    resolver = Resolver([*files, path], files.get)
    [targets] = targets_of(resolver, path, extract(path, Text(source)))
    return " ".join(targets)


PYTHON = dict.fromkeys(
    [
        *(f"src/shop/{name}.py" for name in ("__init__", "db", "json", "api/__init__", "api/v1")),
        "space/inner/mod.py",
        "scripts/helper.py",
        "scripts/logging.py",
        "libs/tax/code/tax.pyi",
    ],
    "",
) | {"libs/tax/pyproject.toml": '[tool.setuptools.packages.find]\nwhere = ["code"]'}


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("src/shop/api/x.py", "from ..db import one", "src/shop/db.py"),
        (
            "src/shop/api/x.py",
            "from . import v1, name",
            "src/shop/api/v1.py src/shop/api/__init__.py",
        ),
        ("src/shop/api/__init__.py", "from . import v1", "src/shop/api/v1.py"),
        ("src/shop/x.py", "from ..... import db", ""),
        ("src/shop/x.py", "import db", ""),
        ("src/shop/x.py", "import json", ""),
        ("tests/test_a.py", "import shop.api.v1", "src/shop/api/v1.py"),
        ("tests/test_a.py", "from shop import db", "src/shop/db.py"),
        ("tests/test_a.py", "from shop import *", "src/shop/__init__.py"),
        ("tests/test_a.py", "from space.inner import mod", "space/inner/mod.py"),
        ("tests/test_a.py", "import tax", "libs/tax/code/tax.pyi"),
        ("tests/test_a.py", "import helper", ""),
        ("scripts/run.py", "import helper", "scripts/helper.py"),
        ("scripts/run.py", "import logging", ""),
    ],
)
def test_python(path, source, expected):
    assert loaded(PYTHON, path, source) == expected


JAVASCRIPT = dict.fromkeys(
    [
        *(f"web/src/{name}" for name in ("db.ts", "ui/index.tsx", "ui.css", "both.js", "both.ts")),
        *(f"packages/kit/src/{name}" for name in ("index.ts", "parts/card.tsx", "hidden.ts")),
        "packages/old/lib/main.js",
        "shared/env.ts",
    ],
    "",
) | {
    "tsconfig.base.json": """\ufeff{ // a comment
        "compilerOptions": {"paths": {
            "@/*": ["./missing/*", "${configDir}/src/*"], /* another */ "@/env": ["shared/env"],
        }}, "extends": "./web/tsconfig.json"}""",
    "web/tsconfig.json": '{"extends": ["../tsconfig.base"]}',
    "web/package.json": '{"imports": {"#db": {"node": "./src/db.js"}}}',
    "plain/jsconfig.json": '{"compilerOptions": {"baseUrl": "../shared"}}',
    "vite/tsconfig.json": '{"references": [{"path": "./tsconfig.app.json"}]}',
    "vite/tsconfig.app.json": '{"compilerOptions": {"paths": {"~/*": ["../shared/*"]}}}',
    "packages/kit/package.json": """{"name": "@shop/kit", "exports": {
        ".": {"types": "./dist/index.d.ts", "import": "./dist/index.mjs"},
        "./parts/*": "./src/parts/*.tsx"}}""",
    "packages/old/package.json": '{"name": "old", "main": "lib/main"}',
}


@pytest.mark.parametrize(
    ("path", "module", "expected"),
    [
        ("web/src/a.ts", "./db", "web/src/db.ts"),
        ("web/src/a.ts", "./db.js", "web/src/db.ts"),
        ("web/src/a.ts", "./ui", "web/src/ui/index.tsx"),
        ("web/src/ui/a.ts", ".", "web/src/ui/index.tsx"),
        ("web/src/a.ts", "./ui.css?inline", "web/src/ui.css"),
        ("web/src/a.ts", "./both", "web/src/both.ts"),
        ("web/src/a.js", "./both", "web/src/both.js"),
        ("web/src/a.ts", "../../../shared/env", ""),
        ("web/src/a.ts", "@/db", "web/src/db.ts"),
        ("web/src/a.ts", "@/env", "shared/env.ts"),
        ("web/src/a.ts", "#db", "web/src/db.ts"),
        ("web/src/a.ts", "react", ""),
        ("web/src/a.ts", "@shop/kit", "packages/kit/src/index.ts"),
        ("web/src/a.ts", "@shop/kit/parts/card", "packages/kit/src/parts/card.tsx"),
        ("web/src/a.ts", "@shop/kit/src/hidden", ""),
        ("web/src/a.ts", "old", "packages/old/lib/main.js"),
        ("plain/a.js", "env", "shared/env.ts"),
        ("vite/a.ts", "~/env", "shared/env.ts"),
    ],
)
def test_javascript(path, module, expected):
    assert loaded(JAVASCRIPT, path, f'import "{module}"') == expected


@pytest.mark.parametrize(
    "config",
    [
        "",
        "{",
        "[]",
        "[" * 5000,
        '{"compilerOptions": {"paths": {"*": 1}, "baseUrl": 2}, "extends": 3}',
    ],
    ids=["empty", "open", "list", "deep", "types"],
)
def test_a_broken_configuration_leaves_the_rest_working(config):
    files = {"tsconfig.json": config, "package.json": config, "k/package.json": '{"name": "k"}'}
    assert loaded(files | {"k/index.js": ""}, "a.ts", 'import "k"') == "k/index.js"


def test_only_configuration_files_are_read_and_only_when_needed():
    read = []
    resolver = Resolver(JAVASCRIPT, lambda path: read.append(path) or JAVASCRIPT[path])
    targets_of(resolver, "web/src/a.ts", extract("a.ts", Text('import "./db"')))
    assert read == []
    targets_of(resolver, "web/src/a.ts", extract("a.ts", Text('import "x"; import "y"')))
    assert read and len(read) == len(set(read)) and all(map(is_config, read))
