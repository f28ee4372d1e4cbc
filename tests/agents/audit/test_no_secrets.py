"""A password that a fix removes is in no run folder and in no pack, however it is written."""

import base64
import json
import random
import re
import shutil

import pytest

from reef_lsp.agents import delta, patch
from reef_lsp.agents.audit import manifest
from reef_lsp.agents.audit.checking import check_pack
from reef_lsp.agents.audit.contents import Broken
from reef_lsp.agents.folder import read_run
from reef_lsp.agents.journal import Journal
from reef_lsp.agents.patch import Change, Version
from reef_lsp.agents.patch_files import read_changes, write_patch
from reef_lsp.agents.secrets import Secrets
from reef_lsp.agents.states import State
from reef_lsp.evidence import verify_export
from tests.agents.governed import contents, govern
from tests.support.project import Project

PASSWORD, WORD = "made-up_Zx81Qw47Lm29", "swordfish"
CODE = (
    f'import os\nDB_PASSWORD = "{PASSWORD}"\nOLD_PASSWORD = "{WORD}"\n'
    + "x = 1\n" * 9
    + "far = 2\n"
)


def everything_in(folder):
    """With all that could be base64, or a binary patch, decoded."""
    data = b"\n".join(contents(folder).values())
    runs = (run[n:] for run in re.findall(rb"[A-Za-z0-9+/]{12,}", data) for n in range(4))
    decoded = (base64.b64decode(run[: len(run) // 4 * 4]) for run in runs)
    return b"\n".join([data, *decoded, *delta.unpacked_from(data)]).replace(b"\0", b"")


@pytest.fixture(scope="module")
def fixed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("secret"))
    project.write("ruff.toml", 'lint.select = ["S105"]\n')
    project.write("a.py", CODE)
    script = """head -3 a.py; head -2 a.py | base64; sed -i '2,3s/=.*/= os.environ["DB"]/' a.py"""
    script += f"; echo $(grep -o 'sword.*h' {project.root}/a.py) is gone"
    return project, govern(project, script=script, code="S105", expect=0)


def test_neither_the_folder_nor_its_pack_has_it_and_the_patch_applies(fixed):
    project, run = fixed
    said = project.reef("audit-pack", run.folder, "--out", project.folder / "pack", expect=0).out
    assert "Left out: the secrets in run/patch.diff" in said
    assert not check_pack(project.folder / "pack").left_out.left_out
    held = everything_in(run.folder) + everything_in(project.folder / "pack")
    assert not [each for each in (PASSWORD[8:16], WORD, "far = 2") if each.encode() in held]
    assert '# -DB_PASSWORD = "[secret withheld]"' in (run.folder / "patch.diff").read_text()
    project.git("apply", run.folder / "patch.diff")
    assert project.read("a.py") == re.sub('".*"', 'os.environ["DB"]', CODE)


def test_the_logs_are_exported_with_their_own_links(fixed):
    project, run = fixed
    whole = project.reef("evidence", "export", run.folder, expect=0).out
    summary = read_run(run.folder)
    assert verify_export(whole.encode()).length == summary.events + 5
    assert json.loads(whole)["chain"][summary.events - 1]["hash"] == summary.head
    work = project.reef("evidence", "export", run.folder, "--log", "work", expect=0).out
    assert verify_export(work.encode()).head in run.result.out
    copy = shutil.copytree(run.folder, project.folder / "edited")
    (copy / "patch.diff").write_text("")
    assert not project.reef("evidence", "export", copy, expect=1).out


@pytest.mark.parametrize("is_in_the_log", [False, True])
def test_a_pack_of_a_first_release_run_leaves_out_what_holds_one(project, is_in_the_log):
    folder, pack = project.folder / "old", project.folder / "pack"
    with Journal(folder, "run_old", lambda _: None) as journal:
        journal.start(f"Remove '{WORD}'" if is_in_the_log else "Remove it", "command")
        journal.move(State.FAILED)
        before = {"data": base64.b64encode(CODE.encode()).decode()}
        target = {
            "sourceTool": "ruff",
            "code": "S105",
            "message": "",
            "subjectId": "a.py",
            "line": 3,
        }
        (folder / "changes.json").write_text(
            json.dumps([{"path": "a.py", "before": before, "after": None}])
        )
        (folder / "findings.json").write_text(json.dumps({"findings": [target]}))
        (folder / "patch.diff").write_text(f'-OLD_PASSWORD = "{WORD}"\n')
        journal.seal("rejected")
    project.reef("audit-pack", folder, "--out", pack, expect=0)
    assert not [each for each in (PASSWORD, WORD) if each.encode() in everything_in(pack)]
    left_out = {each.file for each in check_pack(pack).left_out.left_out}
    logs = {"run/events.jsonl", "replay.txt"} if is_in_the_log else set()
    assert left_out == {"run/changes.json", "run/patch.diff", *logs}
    (pack / "run/findings.json").write_text("{}")
    (pack / "manifest.json").unlink()
    manifest.write_manifest(pack, "run", None)
    with pytest.raises(Broken, match="seal"):
        check_pack(pack)


def test_a_password_that_is_a_word_is_withheld_where_it_has_no_quotes(tmp_path):
    secrets = Secrets()
    secrets.learn([WORD, "secret"])
    lines = (f"A={WORD}\n", f"a: {WORD}\r\n", f"db://me:{WORD}@host\n")
    changes = [
        Change(f"f{n}", Version(line.encode()), Version(b"a\n")) for n, line in enumerate(lines)
    ]
    write_patch(tmp_path, changes, secrets, must_apply=True)
    assert WORD.encode() not in everything_in(tmp_path)
    said = secrets.without_words(f"{WORD}, [secret withheld], {WORD}es")
    assert said == f"[secret withheld], [secret withheld], {WORD}es"


def test_any_edit_beside_a_secret_is_kept_without_it_and_applies(project, tmp_path):
    chooser, secrets, changes = random.Random(1), Secrets(), []
    secrets.learn([PASSWORD])
    lines = [f"a = '{PASSWORD}'\n", "b\r\n", "\n", "é\n", "c" * 70_000 + "\n", "no end"]
    for number in range(30):
        encoding = chooser.choice(["utf-8", "utf-8", "latin-1", "utf-16"])
        old = [lines[0], *chooser.choices(lines, k=4)]
        new = chooser.choices([*lines, f"d('{PASSWORD}')\n"], k=chooser.randrange(5))
        before, after = (Version("".join(each).encode(encoding)) for each in (old, new))
        changes += [Change(f"f{number}", before, after if number % 7 else None)] * (before != after)
    # A rename, one with an edit and another mode, a split, and a move into a file that exists.
    moved = [Version(f"{name} = 0\n{lines[0]}".encode()) for name in "xyz"]
    changes += [
        Change('x "é"', moved[0], None),
        Change("a/x 2", None, moved[0]),
        Change("y", moved[1], None),
        Change("é/y", None, Version(moved[1].data + b"more\r\n", patch.EXECUTABLE)),
        Change("z", moved[2], Version(b"less\n")),
        Change("zz", None, moved[2]),
        Change("there", Version(b"own\n"), Version(b"own\n" + moved[2].data)),
    ]
    patch.apply(project.root, [Change(c.path, None, c.before) for c in changes if c.before])
    (folder := tmp_path / "run").mkdir()
    write_patch(folder, changes, secrets, must_apply=True)
    assert PASSWORD[8:].encode() not in everything_in(folder)
    assert read_changes(folder, lambda path: patch.version_at(project.root / path)) == changes
    project.git("apply", folder / "patch.diff")
    assert [patch.version_at(project.root / c.path) for c in changes] == [c.after for c in changes]
