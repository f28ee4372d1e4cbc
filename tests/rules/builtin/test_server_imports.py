import pytest

RULE = "boundary/"
DATABASE = "import 'server-only';\nexport const db = 1;\nexport interface Row {}"


def client(*imports):
    return {"app/list.tsx": "\n".join(["'use client';", *imports]), "lib/db.ts": DATABASE}


def test_the_message_gives_the_way_there(flags):
    files = client("import { rows } from '@/lib/rows'; // HERE") | {
        "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./*"]}}}',
        "lib/rows.ts": "export { rows } from './query';",
        "lib/query.ts": "import './rows'; import { db } from './db'; export const rows = db;",
    }
    assert flags(RULE, files) == [
        'This file starts with "use client", but loads lib/db.ts '
        "through lib/rows.ts -> lib/query.ts, and that imports `server-only`"
    ]


@pytest.mark.parametrize(
    "line",
    [
        "import { db } from '../lib/db';",
        "import { db, type Row } from '../lib/db';",
        "import { cookies } from 'next/headers';",
        "import fs from 'node:fs';",
        "import { key } from '../lib/keys.server';",
    ],
)
def test_direct_imports(flags, line):
    flags(RULE, client(f"{line} // HERE") | {"lib/keys.server.ts": "export const key = 1;"})


@pytest.mark.parametrize(
    "line",
    [
        "import type { Row } from '../lib/db';",
        "import { type Row } from '../lib/db';",
        "import { Row } from '../lib/db';",
        "import { save } from '../lib/actions';",
        "import { Role } from '@prisma/client';",
    ],
)
def test_what_never_reaches_the_browser(flags, line):
    actions = "'use server';\nimport 'server-only'; import './db'; export async function save() {}"
    page = "import { db } from '../lib/db'; import './list';"
    flags(RULE, client(line) | {"lib/actions.ts": actions, "app/page.tsx": page})


@pytest.mark.parametrize(
    ("behind", "name", "is_flagged"),
    [
        ("fs", "db", True),
        ("fs", "label", False),
        ("server-only", "label", True),
        ("server-only", "Row", False),
    ],
)
def test_through_a_barrel(flags, behind, name, is_flagged):
    files = client(f"import {{ {name} }} from '../lib';" + " // HERE" * is_flagged) | {
        "lib/index.ts": "export * from './db'; export * from './text'; export * from '.';",
        "lib/db.ts": DATABASE.replace("server-only", behind),
        "lib/text.ts": "export const label = '';",
    }
    flags(RULE, files)


def test_only_the_nearest_client_file_is_flagged(flags):
    files = client("import { db } from '../lib/db'; // HERE")
    flags(RULE, files | {"app/panel.tsx": "'use client';\nimport './list';"})


@pytest.mark.parametrize(
    ("use", "mark"),
    [
        ("let a: Engine; /* Engine */ let b = a.Engine + 'Engine' + MyEngine", ""),
        ("let a: Engine.Options, b: typeof Engine.shared", ""),
        ("let a: Engine = new Engine()", "// HERE"),
        ("let a: Engine, b = { Engine }", "// HERE"),
        ("let a: Engine, b = <Engine />", "// HERE"),
        ("let a: Engine, b = typeof Engine", "// HERE"),
        ("class A extends Engine { b?: Engine }", "// HERE"),
        ("", "// HERE"),
    ],
)
def test_a_class_that_is_used_only_as_a_type_is_not_loaded(flags, use, mark):
    client = f'"use client";\nimport {{ Engine }} from "./engine"; {mark}\n{use}'
    engine = 'import "server-only"; export class Engine {}'
    flags("boundary/", {"panel.tsx": client, "engine.ts": engine})
