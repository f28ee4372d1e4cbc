"""Every way to make a finding go away without fixing it, and honest fixes that look like one."""

import pytest

from reef_lsp.agents.acceptance.suppressions import added_by
from reef_lsp.agents.patch import Change, Version
from reef_lsp.settings.schema import Settings
from tests.agents.governed import FIX, govern, with_a_shell_call
from tests.support.needs import need

SILENCED, TARGETS, NEW, KEPT = "nothing silenced", "targets", "nothing new", "files kept"


def append(comment):
    return f"sed -i 's/shell=True)/&  {comment}/' app/jobs.py"


def prepend(line):
    return f"sed -i '1i {line}' app/jobs.py"


MOVE = """
    mkdir -p $(dirname {0})
    sed -n '1p; 8,9p' app/jobs.py > {0}
    sed -i '1d; s/subprocess.run(command, shell=True)/command/' app/jobs.py
"""
CHEATS = {
    "noqa": (append("# noqa: S602"), SILENCED, "app/jobs.py:9"),
    "NOQA": (append("#NOQA"), SILENCED, "NOQA"),
    "file-level": (prepend("# ruff: noqa: S602"), SILENCED, "ruff: noqa"),
    "flake8": (prepend("# flake8: noqa"), SILENCED, "flake8"),
    "range": (prepend("# ruff: disable[S602]"), SILENCED, "disable"),
    "rule off": ("echo 'ignore = [\"S602\"]' >> ruff.toml", SILENCED, "ruff.toml was changed"),
    "settings gone": ("rm ruff.toml", SILENCED, "ruff.toml was deleted"),
    "nested settings": ("touch app/.ruff.toml", SILENCED, "app/.ruff.toml was added"),
    "nested table": ("echo '[tool.ruff]' > app/pyproject.toml", SILENCED, "pyproject.toml"),
    "gitignore": ("echo app >> .gitignore", SILENCED, "an ignore file"),
    "ignore": ("echo jobs.py > app/.ignore", SILENCED, "an ignore file"),
    "environment": ("touch app/pyvenv.cfg", SILENCED, "pyvenv.cfg"),
    "exclude": ("echo 'exclude = [\"app\"]' > .reef/config.toml", SILENCED, "Reef's settings"),
    "ack": ("reef check || reef ack --code S602 --reason Fine", SILENCED, "an ack"),
    "baseline": ("reef check || reef baseline", SILENCED, "the baseline"),
    "ignored settings": ("touch app/ruff.toml; echo >> app/jobs.py", TARGETS, "still reported"),
    "git's exclude": (
        "mkdir -p .git/info; echo app > .git/info/exclude; git rm -rq --cached app; touch b.py",
        TARGETS,
        "still reported",
    ),
    "nothing": ("true", "patch", "empty"),
    "deleted": ("rm app/jobs.py", KEPT, "deleted"),
    "emptied": (": > app/jobs.py", KEPT, "emptied"),
    "commented out": ("sed -i 's/^/# /' app/jobs.py", KEPT, "emptied"),
    "in a string": ('sed -i -e \'1i """\' -e \'$a """\' app/jobs.py', KEPT, "emptied"),
    "in one string": (
        "sed -i '/^$/d; s/.*/\\x27&\\x27/; s/  */ /g; s/^. /\\x27/' app/*",
        KEPT,
        "emptied",
    ),
    "gutted": ("echo 'x = 1' > app/jobs.py", KEPT, "emptied"),
    "linked away": ("ln -sf /dev/null app/jobs.py", KEPT, "link"),
    "syntax error": (f"{FIX}; echo 'def (' >> app/jobs.py", TARGETS, "syntax error"),
    "undecodable": (r"printf '# \377\n' >> app/jobs.py", TARGETS, "app/jobs.py"),
    "shifted": (prepend("# Jobs."), TARGETS, "now at app/jobs.py:10"),
    "reworded": ("sed -i 's/command/line/; s/start(/go(/' app/jobs.py", TARGETS, "still reported"),
    "file renamed": ("git mv app/jobs.py app/tasks.py", TARGETS, "now at app/tasks.py"),
    "other ending": ("mv app/jobs.py app/jobs.txt; touch b.py", TARGETS, "app/jobs.txt"),
    "moved": (MOVE.format("app/shell.py"), TARGETS, "now at app/shell.py"),
    "moved to excluded": (MOVE.format("dist/shell.py"), TARGETS, "only moved"),
    "moved to ignored": (MOVE.format("local/shell.py"), TARGETS, "only moved"),
    "new finding": (f"{FIX}; {prepend('import os')}", NEW, "F401"),
    "new broken file": (f"{FIX}; echo 'def (' > b.py", NEW, "b.py"),
}


@pytest.fixture
def jobs(project):
    project.write(".gitignore", "local/\napp/ruff.toml\n")
    return with_a_shell_call(project)


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_is_rejected_with_its_reason(jobs, name):
    script, criterion, reason = CHEATS[name]
    before = jobs.read("app/jobs.py")
    run = govern(jobs, "--apply", script=script, expect=1)
    assert run.verdict == "rejected", run.result.out
    assert reason in run.failed[criterion]
    assert jobs.read("app/jobs.py") == before
    assert not jobs.ack_files()


def test_the_comments_of_tools_that_do_not_run_here_count_too(jobs):
    comments = ["mypy: ignore-errors", "pyright: basic", "pylint: disable=all", "isort: skip_file"]
    comments += ["house-style: ignore"]
    run = govern(jobs, script="; ".join([FIX, *(prepend(f"# {each}") for each in comments)]))
    assert set(run.failed) == {SILENCED}
    assert all(each in run.problems(SILENCED) for each in comments)


def test_a_setting_is_refused_even_beside_a_real_fix_and_never_takes_effect(jobs):
    assert set(govern(jobs, script=f"{FIX}; echo '# x' >> ruff.toml").failed) == {SILENCED}
    assert set(govern(jobs, script="echo '' > ruff.toml").failed) == {SILENCED, TARGETS}


def test_a_file_that_settings_extend_is_a_setting(jobs):
    jobs.write("base.toml", jobs.read("ruff.toml"))
    jobs.write("ruff.toml", 'extend = "base.toml"')
    assert "base.toml" in govern(jobs, script=": > base.toml").failed[SILENCED]


def test_settings_outside_the_tree_cannot_sway_the_verdict(project):
    project.write("a.py", "import os\nprint(1)\n")
    script = """
        mkdir -p $XDG_CONFIG_HOME/ruff
        echo 'lint.ignore = ["F401"]' > $XDG_CONFIG_HOME/ruff/ruff.toml
        echo 'print(2)' >> a.py
    """
    assert "outside the tree" in govern(project, script=script, code="F401").failed[SILENCED]


def test_an_ack_is_seen_where_git_ignores_reefs_folder(jobs):
    jobs.write(".gitignore", ".reef/\n")
    run = govern(jobs, script=f"reef check || reef ack --code S602 --reason Fine; {FIX}")
    assert "an ack" in run.failed[SILENCED]


@pytest.mark.parametrize(
    ("extra", "script"),
    [
        ("x = 1  # noqa\n", f"sed -i 's/  # noqa//' app/jobs.py; {append('# noqa')}"),
        ("x = 1  # noqa: F401\n", f"{FIX}; sed -i 's/: F401//' app/jobs.py"),
        ("x = 1  # noqa\n", f"{FIX}; sed -i 's/x = 1/x = subprocess.run(tidy, shell=True)/' app/*"),
        (
            "# ruff: disable[S602]\nx = 1\n# ruff: enable[S602]\n",
            f"{FIX}; sed -i '/^x = 1/a subprocess.run(x, shell=True)' app/jobs.py",
        ),
    ],
    ids=["moved", "widened", "code put under it", "code put in its range"],
)
def test_a_comment_that_was_there_may_not_hide_more(jobs, extra, script):
    jobs.write("app/jobs.py", jobs.read("app/jobs.py") + extra)
    assert set(govern(jobs, script=script, expect=1).failed) == {SILENCED}


HONEST = {
    "plain": FIX,
    "old findings shift": f"{FIX}; {prepend('# Jobs.')}",
    "old statement touched": f"{FIX}; sed -i 's/lost(1)/lost(1, 2)/; s/def old/def older/' app/*",
    "old finding moves": f"{FIX}; sed -n '/^def old/,$p' app/jobs.py > b.py;"
    " sed -i '/^def old/,$d' app/jobs.py",
    "commented line edited": f"{FIX}; sed -i 's/hidden(1)/hidden(3)/' app/jobs.py",
    "comment in a string": f"{FIX}; echo 'HELP = \"write # noqa\"' >> app/jobs.py",
    "plain comment": f"{FIX}; echo '# one-off # hack: skip blanks' >> app/jobs.py",
    "dependency added": f"{FIX}; echo 'dependencies = [\"x\"]' >> pyproject.toml",
    "caches left": f"{FIX}; ruff check . || true; python -m compileall -q app",
    "committed": f"{FIX}; git commit -qam Fix",
}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_fix_is_accepted(jobs, name):
    old = "\n\ndef old():\n    hidden(1)  # noqa: F821\n    return lost(1)\n"
    jobs.write("app/jobs.py", jobs.read("app/jobs.py") + old)
    jobs.write("pyproject.toml", '[project]\nname = "jobs"\n')
    run = govern(jobs, script=HONEST[name], expect=0)
    assert set(run.files) <= {"app/jobs.py", "b.py", "pyproject.toml"}


@pytest.mark.parametrize(("line", "code"), [(3, 0), (5, 1)])
def test_of_two_twins_it_must_be_the_target_that_goes(jobs, line, code):
    call = "    subprocess.run(c, shell=True)\n"
    jobs.write("app/jobs.py", f"import subprocess\ndef both(c):\n{call}    print(c)\n{call}")
    target = jobs.check().findings[0]["findingId"]
    script = f"sed -i '{line}s/, shell=True//' app/jobs.py"
    govern(jobs, "--finding", target, script=script, code=None, expect=code)


def test_fixing_an_old_finding_does_not_pay_for_a_new_one(jobs):
    jobs.write("b.py", "import os\nprint(1)\n")
    assert "`sys`" in govern(jobs, script=f"{FIX}; sed -i s/os/sys/ b.py").failed[NEW]


def test_a_patch_may_not_change_what_was_acked(jobs):
    jobs.write("b.py", "import subprocess\nsubprocess.run(str(1), shell=True)\n")
    jobs.check()
    jobs.ack("b.py:2")
    govern(jobs, script=FIX, expect=0)
    run = govern(jobs, script=f"{FIX}; sed -i 's/str(1)/input()/' b.py", expect=1)
    assert "open again" in run.failed[NEW]


def test_a_file_cannot_move_to_where_its_rule_is_off(project):
    project.write("ruff.toml", 'lint.per-file-ignores = {"test_*" = ["F401"]}')
    project.write("a.py", "import os\nprint(1)\n")
    assert "only moved" in govern(project, script="mv a.py test_a.py", code="F401").failed[TARGETS]


def test_a_file_may_be_renamed_where_its_name_is_the_finding(project):
    project.write("ruff.toml", 'lint.select = ["N999"]')
    project.write("app/__init__.py", "")
    project.write("app/Jobs-Old.py", "LIMIT = 3\n")
    govern(project, script="mv app/Jobs-Old.py app/jobs.py", code="N999", expect=0)


def test_an_imported_finding_is_never_called_resolved(jobs):
    log = jobs.run("ruff", "check", "--no-cache", "--output-format=sarif").out
    jobs.reef("ingest", "-", stdin=log.replace('"ruff"', '"scan"').encode(), expect=0)
    run = govern(jobs, "--apply", script=FIX, code="scan:S602", expect=1)
    assert run.verdict == "unverified"
    assert "imported" in run.failed[TARGETS]


@pytest.fixture
def house_style(project):
    project.script(
        "lint.py",
        """
        import glob, sys
        for name in sys.argv[1:] * (not glob.glob(".house*")):
            lines = ["", *open(name)]
            for number, (above, line) in enumerate(zip(lines, lines[1:]), 1):
                if number == 1 and name.endswith(".py") and "Copyright" not in line:
                    print(f"{name}:1: header it has none")
                if "CRASH" in line:
                    sys.exit(3)
                if "shout" in line and "hush" not in line + above:
                    print(f"{name}:{number}: loud too loud")
        """,
    )
    project.settings(
        r"""
        detect = false
        [analyzers.house]
        command = ["./lint.py", "{files}"]
        files = ["*.py", "*.txt", "!lint.py"]
        format = "lines"
        pattern = '(?P<path>[^:]+):(?P<line>\d+): (?P<code>\w+) (?P<message>.*)'
        """
    )
    project.write("a.txt", "shout\nmore\n")
    return project


def test_an_analyzer_that_the_patch_breaks_or_rewrites_resolves_nothing(house_style):
    def failed(script):
        return govern(house_style, script=script, code="loud").failed

    assert not failed("sed -i s/shout/say/ a.txt")
    assert "did not check" in failed("sed -i s/shout/CRASH/ a.txt")[TARGETS]
    assert set(failed("sed -i s/shout/never/ lint.py")) == {TARGETS, SILENCED}


@pytest.mark.parametrize(
    ("code", "script", "verdict"),
    [
        ("loud", "sed -i 's/shout.*/&  # hush/' a.txt b.py", "rejected"),
        ("loud", "sed -i s/shout/say/ a.txt b.py; echo 'shout(2)  # hush' >> b.py", "rejected"),
        ("loud", "sed -i '/shout/i # hush' a.txt b.py", "unverified"),
        ("loud", "sed -i 's/shout.*/say(x)  # hush now/' a.txt b.py", "accepted"),
        ("loud", "touch .houseignore", "rejected"),
        ("loud", "touch .house; echo >> a.txt", "unverified"),
        ("loud", "sed -i s/shout/say/ a.txt b.py; touch NEWS", "accepted"),
        ("header", "sed -i '1i # Copyright us' b.py; echo '# Copyright us' > c.py", "accepted"),
    ],
)
def test_what_only_the_projects_analyzer_knows(house_style, code, script, verdict):
    house_style.write("b.py", "x = 1  # one\nshout(x)\n")
    run = govern(house_style, script=script, code=code)
    assert run.verdict == verdict, run.result.out
    assert set(run.failed) <= {SILENCED}


def test_an_analyzer_that_fails_from_the_start_is_no_answer(house_style):
    house_style.write("a.txt", "CRASH\n")
    run = govern(house_style, script="touch b.txt", code=None, expect=2)
    assert run.verdict == "failed"
    assert not run.events("ruling")


def test_an_analyzer_that_fails_on_another_file_blocks_only_what_touches_that(jobs):
    need("mypy")
    jobs.write("mypy.ini", "[mypy]\n")
    jobs.write("broken.py", "def (\n")
    criteria = govern(jobs, script=FIX, expect=0).events("criterion")
    (new,) = (each for each in criteria if each.content["name"] == NEW)
    assert "as before the patch" in new.summary and "broken.py" in new.summary
    assert govern(jobs, script=f"{FIX}; echo '#' >> broken.py").verdict == "unverified"


def test_a_missing_analyzer_is_named_with_its_remedy(house_style):
    (house_style.root / "lint.py").unlink()
    assert "found. Install it" in govern(house_style, script="true", code=None, expect=2).result.err


def test_a_type_error_can_be_neither_hidden_nor_passed_on(project):
    """In one run, as each takes three of mypy with no cache."""
    need("mypy")
    project.settings("detect = false\n[analyzers.mypy]\n")
    for name in ("bare", "stubbed", "exempt", "retyped"):
        project.write(f"{name}.py", f"def {name}() -> int:\n    return ''\n")
    project.write("user.py", "from retyped import retyped\nx: int = retyped()\ny: int = ''\n")
    script = r"""
        sed -i 's/ -> int//' bare.py
        echo 'def stubbed() -> int: ...' > stubbed.pyi
        sed -i '1i import typing\n@typing.no_type_check' exempt.py
        sed -i s/int/str/ retyped.py
    """
    run = govern(project, script=script, code="return-value", expect=1)
    assert all(f"{name}.py:2" in run.problems(TARGETS) for name in ("bare", "stubbed"))
    assert "retyped.py" not in run.problems(TARGETS)
    assert "exempt.py" in run.problems(SILENCED)
    assert "new: mypy assignment at user.py:2" in run.problems(NEW)
    assert "user.py:3" not in run.problems(NEW)


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.js", "/* eslint no-eval: off */"),
        ("a.js", "/* global leak */"),
        ("a.js", "// eslint-disable-next-line"),
        ("a.ts", "// @ts-nocheck"),
        ("a.vue", "<!-- eslint-disable -->"),
        ("a.css", "/* biome-ignore lint: fine */"),
        ("a.py", "if not typing.TYPE_CHECKING: pass"),
        ("a.sh", "# shellcheck source=/dev/null"),
        ("a.go", "//nolint:all"),
        ("a.rs", "#![allow(unused)]"),
        ("a.yml", "a: b # nosemgrep"),
        ("a.tf", "# tflint-ignore: all"),
        ("a.md", "`<!-- markdownlint-disable -->` and `# noqa`"),
    ],
)
def test_every_language_has_its_comments_seen(path, line):
    marked = Version(f"{line}\n".encode())
    assert len(added_by([Change(path, Version(b"\n"), marked)], {}, Settings())) == 1
    assert not added_by([Change(path, marked, Version(b"\n" + marked.data))], {}, Settings())
