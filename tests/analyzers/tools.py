"""A tiny project for each analyzer, so that one test can be run against them all."""

import json
from dataclasses import dataclass

import pytest

from tests.support.needs import need


@dataclass(frozen=True)
class Tool:
    name: str
    suffix: str
    config_file: str
    config: str  # turns `code` on, and leaves `skipped/` out
    lenient: str  # turns it off
    invalid: str
    code: str
    flawed: str
    clean: str
    broken: str
    program: str = ""
    per_file: bool = True
    ignore_file: tuple[str, str] | None = None

    def file(self, stem):
        return f"{stem}{self.suffix}"

    def configure(self, project, folder="."):
        project.write(f"{folder}/{self.config_file}", self.config)
        if self.ignore_file:
            project.write(f"{folder}/{self.ignore_file[0]}", self.ignore_file[1])

    def choose(self, project, **keys):
        """Make it the project's only analyzer."""
        if "executable" not in keys:
            keys["executable"] = need(self.program or self.name)
        only(project, self.name, **keys)

    def set_up(self, project, **keys):
        self.choose(project, **keys)
        self.configure(project)
        project.write(self.file("a"), self.flawed)


def only(project, name, **keys):
    lines = [f"{key.replace('_', '-')} = {json.dumps(value)}" for key, value in keys.items()]
    project.settings("\n".join(["detect = false", f"[analyzers.{name}]", *lines, ""]))


def places(findings):
    return sorted((finding["subjectId"], finding["code"]) for finding in findings)


def statuses(project, code):
    """By file. A finding that is resolved counts only if there is no other."""
    found = sorted(project.findings(), key=lambda f: f["status"] != "resolved")
    return {f["subjectId"]: f["status"] for f in found if f["code"] == code}


def state(project, name):
    return project.reef("status", "--format=json", expect=0).sources[name]["state"]


def each(*names, but=()):
    chosen = [TOOLS[name] for name in names or TOOLS if name not in but]
    return pytest.mark.parametrize("tool", chosen, ids=lambda tool: tool.program or tool.name)


_PYTHON = {"suffix": ".py", "clean": "print(1)\n", "broken": "def (:\n"}
_JS = {"suffix": ".js", "flawed": "debugger;\n", "clean": "export {};\n", "broken": "if (;\n"}
_PYRIGHT = _PYTHON | {
    "config_file": "pyrightconfig.json",
    "config": '{"exclude": ["skipped"], "typeCheckingMode": "standard"}',
    "lenient": '{"typeCheckingMode": "off", "reportUndefinedVariable": "none"}',
    "invalid": '{"exclude": [',
    "code": "reportUndefinedVariable",
    "flawed": "print(missing)\n",
    "per_file": False,
}
_TSC = {
    "suffix": ".ts",
    "config_file": "tsconfig.json",
    "config": '{"compilerOptions": {"strict": true, "lib": ["es5"], "types": [],'
    ' "skipLibCheck": true}, "exclude": ["skipped"]}',
    "lenient": '{"compilerOptions": {"strict": false, "lib": ["es5"], "types": []}}',
    "invalid": '{"compilerOptions": {"strictt": true}}',
    "code": "TS7006",
    "flawed": "export function f(x) { return x; }\n",
    "clean": "export {};\n",
    "broken": "if (;\n",
    "per_file": False,
}
SEMGREP_RULES = """
rules:
  - id: no-repr
    languages: [python]
    severity: WARNING
    message: Do not call repr
    pattern: repr($X)
    fix: str($X)
    metadata: {cwe: "CWE-1: Example", source: "https://example.invalid/no-repr"}
"""

TOOLS = {
    "ruff": Tool(
        "ruff",
        config_file="ruff.toml",
        config='exclude = ["skipped"]\nfix = true\nlint.select = ["F401"]\n',
        lenient='lint.select = ["E711"]\n',
        invalid='lint.select = ["NOPE1"]\n',
        code="F401",
        flawed="import os\n",
        **_PYTHON,
    ),
    "mypy": Tool(
        "mypy",
        config_file="mypy.ini",
        config="[mypy]\nexclude = skipped/\ncache_dir = own-cache\njunit_xml = junit.xml\n",
        lenient="[mypy]\ndisable_error_code = name-defined\n",
        invalid="[mypy]\nstrict = perhaps\n",
        code="name-defined",
        flawed="print(missing)\n",
        per_file=False,
        **_PYTHON,
    ),
    "pyright": Tool("pyright", **_PYRIGHT),
    "basedpyright": Tool("basedpyright", **_PYRIGHT),
    "bandit": Tool(
        "bandit",
        config_file=".bandit",
        config="[bandit]\nexclude = ./skipped\n",
        lenient="[bandit]\nskips = B307\n",
        invalid="[bandit]\nskips\n",
        code="B307",
        flawed="eval(input())\n",
        **_PYTHON,
    ),
    "semgrep": Tool(
        "semgrep",
        config_file=".semgrep.yml",
        config=SEMGREP_RULES,
        lenient=SEMGREP_RULES.replace("repr($X)", "ascii($X)"),
        invalid="rules:\n  - id: half\n",
        code="no-repr",
        flawed="repr(1)\n",
        ignore_file=(".semgrepignore", "skipped/\n"),
        **_PYTHON,
    ),
    "shellcheck": Tool(
        "shellcheck",
        suffix=".sh",
        config_file=".shellcheckrc",
        config="shell=bash\n",
        lenient="shell=bash\ndisable=SC2086\n",
        invalid="shell bash\n",
        code="SC2086",
        flawed="echo $1\n",
        clean="echo fine\n",
        broken="if [ ; then\n",
    ),
    "eslint": Tool(
        "eslint",
        config_file="eslint.config.mjs",
        config='export default [{ignores: ["skipped/"]}, {rules: {"no-debugger": "error"}}];\n',
        lenient="export default [{}];\n",
        invalid='export default [{rules: {"no-debugger": "loud"}}];\n',
        code="no-debugger",
        **_JS,
    ),
    "tsc": Tool("tsc", **_TSC),
    "tsc5": Tool("tsc", program="tsc5", **_TSC),
    "biome": Tool(
        "biome",
        config_file="biome.json",
        config='{"files": {"includes": ["**", "!skipped"]}}',
        lenient='{"linter": {"rules": {"suspicious": {"noDebugger": "off"}}}}',
        invalid='{"linter": {"rulez": {}}}',
        code="lint/suspicious/noDebugger",
        **_JS,
    ),
    "oxlint": Tool(
        "oxlint",
        config_file=".oxlintrc.json",
        config='{"ignorePatterns": ["skipped"]}',
        lenient='{"rules": {"no-debugger": "off"}}',
        invalid='{"rules": ',
        code="eslint(no-debugger)",
        **_JS,
    ),
}
