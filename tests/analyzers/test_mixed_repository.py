"""A repository in several languages: who checks what, and the way from `reef init` to green."""

import json

import pytest

from reef_lsp.analyzers.catalog import active_analyzers
from reef_lsp.files.listing import list_files
from reef_lsp.files.tree import FileTree
from reef_lsp.settings.reading import load
from tests.support.needs import need

TSCONFIG = (
    '{"compilerOptions": {"strict": true, "lib": ["es5"], "types": [], "skipLibCheck": true}}'
)
FILES = {
    "server/go.mod": "module example.com/server\n\ngo 1.22\n",
    "server/.golangci.yml": 'version: "2"\nlinters: {default: none, enable: [ineffassign]}\n',
    "server/a.go": "package a\n\nfunc F() int {\n\tx := 1\n\tx = 2\n\treturn x\n}\n",
    "web/tsconfig.json": TSCONFIG,
    "web/a.ts": "export function f(x) { return x; }\n",
    "tools/a.py": "import os\n",
    ".github/actionlint.yaml": "self-hosted-runner: {labels: []}\n",
    ".github/workflows/a.yml": "on: push\njobs:\n  a: {runs-on: own, steps: [run: make]}\n",
    ".yamllint": "rules: {key-duplicates: enable}\n",
    "deploy.yaml": "a: 1\na: 2\n",
    "infra/main.tf": "",
}
FOUND = [
    ("actionlint", "runner-label", ".github/workflows/a.yml"),
    ("golangci-lint", "ineffassign", "server/a.go"),
    ("ruff", "F401", "tools/a.py"),
    ("tsc", "TS7006", "web/a.ts"),
    ("yamllint", "key-duplicates", "deploy.yaml"),
]


def test_from_init_to_green_and_the_same_in_a_fresh_clone(project):
    for program in ("go", "golangci-lint", "tsc", "actionlint", "yamllint"):
        need(program)
    for path, content in FILES.items():
        project.write(path, content)
    project.commit()

    said = project.reef("init", expect=0).out
    assert "Nothing checks Terraform (1 file): add checkov or tflint." in said
    assert "Nothing checks Go" not in said and "Nothing checks YAML" not in said
    found = project.findings()
    assert sorted((f["sourceTool"], f["code"], f["subjectId"]) for f in found) == FOUND
    project.ack(*(finding["findingId"] for finding in found))

    def answer(copy):
        sources = copy.check(expect=0).sources
        states = {name: source["state"] for name, source in sources.items()}
        return states, sorted((f["identity"]["matchBasedId"], f["status"]) for f in copy.findings())

    states, statuses = here = answer(project)
    assert states == {source: "fresh" for source, *_ in FOUND}
    assert [status for _, status in statuses] == ["suppressed"] * len(FOUND)
    assert len(project.ack_files()) == len(FOUND)
    assert answer(project.clone()) == here


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("", {"tsc": ["api", "old"], "vue-tsc": ["vue"], "svelte-check": ["kit/app"]}),
        ("[analyzers.tsc]", {"tsc": ["api", "kit/app", "old", "vue"]}),
        (
            "detect = false\n[analyzers.tsc]\n[analyzers.vue-tsc]",
            {"tsc": ["api", "kit/app", "old"], "vue-tsc": ["vue"]},
        ),
        ("exclude = ['api', 'old']", {"vue-tsc": ["vue"], "svelte-check": ["kit/app"]}),
    ],
)
def test_a_frameworks_checker_takes_the_place_of_tsc_in_its_packages(project, settings, expected):
    for folder, file in {
        "api": "a.ts",
        "old": "A.vue",
        "vue": "A.vue",
        "kit/app": "A.svelte",
    }.items():
        project.write(f"{folder}/tsconfig.json", TSCONFIG)
        project.write(f"{folder}/src/{file}", "")
    for folder, package in {"api": "vue-tsc", "vue": "vue-tsc", "kit": "svelte-check"}.items():
        project.write(f"{folder}/package.json", json.dumps({"devDependencies": {package: "*"}}))
    project.settings(settings)
    loaded = load(project.root)
    tree = FileTree(project.root, list_files(project.root, loaded.exclude))

    active = active_analyzers(tree, loaded, trusted=True, tools_root=project.root, store=None)

    assert {each.name: each.packages.folders for each in active} == expected
