"""`rules` among the other sources: when it runs, when it is stale, and what it vouches for."""

import contextlib
import sys

import pytest

from reef_lsp.engine.workspace import Workspace
from reef_lsp.rules.packs import matching
from tests.lsp.peer import Peer
from tests.rules.packs.samples import APP, NO_EVAL, PACK, places, with_pack
from tests.support.samples import statuses


def state(project, *arguments):
    return project.reef("findings", "--format=json", *arguments).sources["rules"]["state"]


def test_it_runs_where_it_is_listed_or_has_a_folder(project):
    project.write("app.py", "x = 1\n")
    assert "rules" not in project.check(expect=0).sources
    project.settings("[analyzers.rules]\n")
    assert project.check(expect=0).sources["rules"]["state"] == "fresh"
    project.write(PACK, NO_EVAL)
    project.settings("[analyzers.rules]\nenabled = false\n")
    assert "rules" not in project.check(expect=0).sources


def test_a_project_without_rules_loads_none_of_them(project):
    project.write("app.py", "x = 1\n")
    done = project.run(sys.executable, "-X", "importtime", "-m", "reef_lsp", "check")
    assert "reef_lsp.analyzers.catalog" in done.err
    unwanted = ("reef_lsp.rules", "reef_lsp.index", " yaml", " ast_grep_py", " mcp", " regex")
    assert [name for name in unwanted if name in done.err] == []


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("other.py", "y = 2\n", "stale"),
        ("tsconfig.json", "{}", "stale"),
        (PACK, NO_EVAL.replace("error", "hint"), "stale"),
        (".reef/rules/new.yaml", "", "stale"),
        (".reef/config.toml", "detect = false\nrules.disable = ['no-*']\n", "stale"),
        ("README.md", "Words\n", "fresh"),
    ],
)
def test_any_input_makes_every_file_stale(project, path, content, expected):
    with_pack(project).check(expect=1)
    project.write(path, content)
    assert state(project, "app.py") == expected


def test_the_settings_turn_a_packs_rules_off_and_on(project):
    with_pack(project, NO_EVAL.replace("error", "off")).check(expect=0)
    project.settings("detect = false\nrules.enable = ['no-*']\n")
    project.check(expect=1)
    project.write(PACK, NO_EVAL)
    project.settings("detect = false\nrules.disable = ['no-eval']\n")
    project.check(expect=0)


def test_an_ack_follows_the_code_and_lapses_with_it(project):
    with_pack(project).check(expect=1)
    project.ack("app.py:2")
    project.write("app.py", "\n\nimport os\n" + APP)
    assert list(statuses(project).values()) == ["suppressed"]
    project.clone().check(expect=0)
    project.edit("app.py", "eval(text)", "eval(text + os.sep)")
    assert project.check(expect=1).findings[0]["lapsedAck"]


@pytest.mark.parametrize(
    ("path", "sound", "broken"),
    [("app.py", APP, "def run(:\n    pass\n"), ("b.lua", "os.exit()\n", "if ) then ]\n")],
)
def test_a_file_that_does_not_parse_is_not_clean(project, path, sound, broken):
    with_pack(project, NO_EVAL + "---\n{id: no-exit, language: lua, pattern: os.exit()}\n")
    project.write(path, sound)
    (before,) = project.check(path, expect=1).findings
    project.write(path, broken)
    result = project.check(path, expect=1)
    found = {finding["code"]: finding["status"] for finding in result.findings}
    assert found == {"syntax-error": "open", before["code"]: "stale"}
    assert result.sources["rules"]["state"] == "stale"


def test_a_file_that_was_not_read_is_named_and_can_be_left_out(project):
    with_pack(project).write("app.py", "x = 1\n")
    project.write("big.py", "x = 1\n" * 200_000)
    assert "big.py" in project.reef("check", expect=2).err
    project.settings("detect = false\n[analyzers.rules]\nfiles = ['*', '!big.py']\n")
    project.check(expect=0)


def test_only_a_changed_file_is_matched_again(project, monkeypatch):
    with_pack(project).write("other.py", "eval(a)\n")
    project.check(expect=1)
    project.write("other.py", "pass\neval(b)\n")
    sent, run = [], matching.process.run

    def spy(command, **options):
        sent.append(options.get("stdin", b""))
        return run(command, **options)

    monkeypatch.setenv("REEF_HOME", str(project.home))
    monkeypatch.setattr(matching.process, "run", spy)
    view = Workspace(project.root).run().view()
    assert [finding.place for finding in view.findings] == ["app.py:2", "other.py:2"]
    assert b"eval(b)" in b"".join(sent)
    assert b"eval(text)" not in b"".join(sent)


def test_since_holds_the_base_to_todays_packs(project):
    project.write("app.py", APP)
    project.commit()
    with_pack(project).write("new.py", "eval(other)\n")
    assert places(project.check("--since", "HEAD", expect=1)) == [("no-eval", "new.py", 1)]


def test_packs_fail_the_check_where_ast_grep_is_not_installed(project):
    with_pack(project)
    lacking = "import sys; sys.modules['ast_grep_py'] = None; import reef_lsp.__main__"
    done = project.run(sys.executable, "-c", lacking, "check")
    assert done.code == 2 and "ast-grep-py" in done.err and "[rules]" in done.err


def test_the_editor_shows_them_untrusted_and_notices_a_changed_pack(project):
    with_pack(project).write("ast_grep_py.py", "open(__file__ + '.ran', 'w')\n")
    with contextlib.closing(Peer(project.root, project.env)) as editor:
        editor.initialize().open("app.py")
        (diagnostic,) = editor.shows("app.py", "no-eval")
        assert diagnostic["source"] == "reef/rules"
        project.edit(PACK, "no-eval", "never-eval")
        editor.shows("app.py", "never-eval")
        project.edit(PACK, "python", "cobol")
        editor.settles("failed")
        assert editor.messages(f"{PACK}:2")
    assert not (project.root / "ast_grep_py.py.ran").exists()


def test_a_built_in_rule_follows_a_change_in_another_file(project):
    table = "CREATE TABLE notes (id int PRIMARY KEY, tenant_id int NOT NULL);\n"
    project.settings("detect = false\n[analyzers.rules]\n")
    project.write("migrations/001_notes.sql", table)
    project.write("app.py", 'def notes(db):\n    return db.execute("SELECT id FROM notes")\n')
    expected = [("auth/missing-tenant-scope", "app.py", 2)]
    assert places(project.check("app.py", expect=1)) == expected

    project.write("migrations/001_notes.sql", "CREATE TABLE notes ('id int")
    assert places(project.check("app.py", expect=2)) == expected

    project.write("migrations/001_notes.sql", table.replace("tenant_id", "size"))
    project.check("app.py", expect=0)


def test_a_packs_rule_cannot_take_a_built_in_rules_id(project):
    with_pack(project, NO_EVAL.replace("no-eval", "auth/missing-tenant-scope"))
    assert "a built-in rule has too" in project.reef("check", expect=2).err


def test_a_template_that_does_not_parse_is_told_the_way_out(project):
    with_pack(project).write("app.py", "x = 1\n")
    project.write("catalog.js", "{% autoescape off %}\n{{ code }} {% end %}\n")
    assert "add its path to `exclude`" in project.reef("check", expect=1).out
    project.settings("detect = false\nexclude = ['catalog.js']\n")
    project.check(expect=0)


def test_a_file_that_would_exhaust_the_parser_fails_alone(project):
    rule = "id: no-eval\nlanguage: python\nmessage: m\nrule:\n  pattern: eval($A)\n"
    project.settings("detect = false\n")
    project.write(".reef/rules/p.yml", rule)
    project.write("a.py", "eval('1')\n")
    project.write("huge.py", "import os\nx = " + "a/*" * 6000 + "a\n")

    result = project.check(expect=2)

    assert "huge.py" in result.sources["rules"]["detail"]
    assert [finding["subjectId"] for finding in result.findings] == ["a.py"]
