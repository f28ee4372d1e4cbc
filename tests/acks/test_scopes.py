"""Each kind of finding, and both scopes, through real ruff."""

import pytest

from tests.support.samples import ingest, only, select

GUARDED = """
    import subprocess
    BASE = "ls"
    OTHER = 1

    @login_required
    def view(name):
        if name not in ALLOWED:
            raise ValueError
        subprocess.run(BASE + name, shell=True)
"""
LONG = "HOSTS = ['a', 'b', 'c', 'd', '0.0.0.0', 'e', 'f', 'g', 'h', 'i']\n"
BRANCHY = "def f(a):\n" + "".join(f"    if a == {n}:\n        print({n})\n" for n in range(12))
LOOP = "def f(xs):\n    for x in xs:\n        print()\n"

CASES = {
    "removed decorator": ("S602", GUARDED, "@login_required\n", "", "statement"),
    "removed guard": ("S602", GUARDED, "raise ValueError", "pass", "statement"),
    "changed global": ("S602", GUARDED, '"ls"', "input()", "statement"),
    "unrelated global": ("S602", GUARDED, "OTHER = 1", "OTHER = 2", "both"),
    "renamed function": ("S602", GUARDED, "def view", "def show", "both"),
    "dedented out of a block": (
        *("S307", "def f(x):\n    if x:\n        print()\n        eval(x)\n"),
        *("        eval", "    eval", "statement"),
    ),
    "moved parentheses": ("S307", "eval((a + b) * c)\n", "(a + b) * c", "a + (b * c)", "none"),
    "tuple or not": ("S307", "eval((x,))\n", "(x,)", "(x)", "none"),
    "redundant parentheses": ("S307", "eval(x)\n", "(x)", "((x),)", "both"),
    "body of a flagged header": ("B007", LOOP, "print()", "print(1)", "statement"),
    "flagged header": ("B007", LOOP, "in xs", "in xs[1:]", "none"),
    "replaced todo": ("FIX002", "# TODO: tidy\nx = 1\n", "tidy", "check the password", "none"),
    "respaced todo": ("FIX002", "# TODO: tidy up\nx = 1\n", "tidy up", "tidy   up", "both"),
    "grown complexity": ("C901", BRANCHY, "print(0)", "if a: print(0)", "none"),
    "shrunk complexity": ("C901", BRANCHY, "if a == 0:\n        print(0)", "pass", "statement"),
    "new entry in a long list": ("S104", LONG, "'a', ", "'a', 'new', ", "statement"),
    "another parameter": ("B006", "def f(a=[], b=1):\n    return a\n", "b=1", "b=2", "statement"),
    "the parameter": ("B006", "def f(a=[], b=1):\n    return a\n", "[]", "[1]", "none"),
    "another imported name": (
        *("F401", "from os import path, sep\nprint(sep)\n"),
        *("sep\nprint(sep", "name\nprint(name", "statement"),
    ),
    "start of a file": ("INP001", "x = 1\nz = 3\n", "z = 3", "y = 2", "both"),
}


@pytest.mark.parametrize("scope", ["statement", "function"])
@pytest.mark.parametrize(("rule", "text", "old", "new", "survives"), CASES.values(), ids=CASES)
def test_what_lapses_an_ack(project, scope, rule, text, old, new, survives):
    select(project, rule)
    project.write("app/a.py", text)
    project.check(expect=1)
    project.ack(f"--code={rule}", f"--scope={scope}")
    project.edit("app/a.py", old, new)
    findings = project.check().findings
    if survives in (scope, "both"):
        assert findings == []
        assert only(project.acks())["state"] == "holding"
    else:
        assert only(findings)["lapsedAck"]["scope"] == scope


def test_a_new_flagged_entry_in_an_acked_list_is_open(project):
    select(project, "F821")
    project.write("a.py", "XS = [1, 2, 3, 4, 5, 6, 7, 8, old]\n")
    project.check()
    project.ack("--code=F821")
    project.edit("a.py", "1, ", "new, 1, ")
    finding = only(project.check().findings)
    assert ("`new`" in finding["message"], finding["lapsedAck"]) == (True, None)


def test_default_scopes_and_their_setting(project):
    select(project, "S101,S105,S307,S602")
    project.write(
        "a.py",
        "import subprocess\nassert 1\npassword = 'x'\neval('1')\nsubprocess.run(x, shell=True)\n",
    )
    project.settings('[acks.scope]\n"ruff:S6*" = "statement"\nS101 = "function"\n')
    project.check()
    ingest(
        project, ("a.py", "eval", "py/injection"), tool="codeql", properties={"tags": ["security"]}
    )
    ingest(project, ("a.py", "eval", "B307"), ("a.py", "assert", "B101"), tool="bandit")
    project.ack("--source=ruff", "--source=codeql", "--source=bandit")
    wide = {ack["code"]: ack["scope"] for ack in project.acks() if ack["scope"] != "statement"}
    assert wide == {"S101": "function", "S307": "flow", "B307": "flow", "py/injection": "flow"}


def test_an_untagged_rule_that_is_named_like_a_security_rule_follows_its_input(project):
    wide = ["no-eval", "security/detect-child-process", "js/reflected-xss", "G204"]
    narrow = ["no-unused-vars", "lint/security/noSecrets", "G101"]
    project.settings("detect = false\n")
    project.write("a.js", "function f(request) {\n  const code = '1';\n  eval(code);\n}\n")
    results = [("a.js", "eval", rule) for rule in wide + narrow]
    ingest(project, *results)
    project.ack("--source=probe")
    project.edit("a.js", "'1'", "request.query.code")
    ingest(project, *results)
    assert {finding["code"] for finding in project.check(expect=1).findings} == set(wide)


def test_a_type_error_about_other_names_is_another_finding(project):
    project.write("a.py", "f(x)\n")

    def status(message):
        ingest(project, ("a.py", "x", "arg-type", message), tool="pyrefly")
        return only(project.findings(), freshness="unknown")["status"]

    status('Argument has type "str"; expected "int"')
    project.ack("--source=pyrefly")
    assert status('"str" was given where "int" belongs') == "suppressed"
    assert status('Argument has type "None"; expected "int"') == "open"


def test_a_file_without_a_grammar_is_anchored_by_its_lines(project):
    project.write("deploy.yml", "user: app\nprivileged: true\n")
    ingest(project, ("deploy.yml", "privileged"))
    project.ack("deploy.yml:2")
    project.write("deploy.yml", b"# Notes\r\nuser: app\r\nprivileged:   true\r\n")
    ingest(project, ("deploy.yml", "privileged"))
    project.check(expect=0)
    project.edit("deploy.yml", "true", "always")
    ingest(project, ("deploy.yml", "privileged"))
    project.check(expect=1)
