import pytest

RULE = "exports/unused"
MONEY = "export const add = 1;\nexport function round() {}"


def test_a_name_that_nothing_imports(flags):
    files = {
        "src/app.ts": "import { add as plus } from './money'; export const start = plus;",
        "src/money.ts": f"{MONEY} // HERE\nexport type Cents = number;",
    }
    assert flags(RULE, files) == [
        "`round` is never imported: this module is imported by 1 file, only for other names"
    ]


def test_commonjs(flags):
    money = "exports.add = 1;\nexports.round = 2; // HERE"
    flags(RULE, {"app.js": "const { add } = require('./money');", "money.js": money})


def test_names_are_followed_through_a_star(flags):
    files = {"app.ts": "import { add } from './all';", "all.ts": "export * from './money';"}
    flags(RULE, files | {"money.ts": f"{MONEY} // HERE"})


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("other.ts", "import * as money from './money';"),
        ("other.ts", "const money = await import('./money');"),
        ("other.ts", "import { round } from '~unknown/money';"),
        ("other.ts", "import App from './App.vue';"),
        ("index.ts", "export * from './money';"),
        ("index.ts", "export { round } from './money';"),
        ("money.test.ts", "import { round } from './money';"),
    ],
)
def test_other_ways_to_be_used(flags, path, source):
    flags(RULE, {"app.ts": "import { add } from './money';", "money.ts": MONEY, path: source})


@pytest.mark.parametrize(
    "path", ["app/shop/page.tsx", "pages/shop.tsx", "middleware.ts", "vite.config.ts", "a.gen.ts"]
)
def test_what_a_framework_or_a_generator_owns(flags, path):
    flags(RULE, {"a.ts": f"import {{ add }} from './{path}';", path: MONEY})


def test_a_module_that_only_tests_import_is_an_entry_point(flags):
    flags(RULE, {"money.test.ts": "import { add } from './money';", "money.ts": MONEY})
