"""How programs are found and started on Windows. The shims are those that the installers write."""

import os
import shutil
from pathlib import Path

import pytest

from reef_lsp.analyzers.packages import user_files
from reef_lsp.system import programs

SHIMS = Path(__file__).parents[2] / "fixtures/shims"
SCRIPT = r"C:\app\node_modules\lint\bin\lint.js"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "WINDOWS", True)
    monkeypatch.setenv("PATHEXT", ".COM;.EXE;.BAT;.CMD;.VBS;.JS")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bin").mkdir()
    for name in ("git.exe", "bin/lint", "bin/lint.js", "bin/other.bat", "bin/node.exe"):
        (tmp_path / name).touch()
    shutil.copy(SHIMS / "pnpm.cmd", tmp_path / "bin/lint.cmd")
    return tmp_path / "bin"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("npm", (SCRIPT, "")),
        ("yarn", (SCRIPT, "")),
        ("pnpm", (SCRIPT, r"C:\app\node_modules\.pnpm\node_modules")),
        ("options", None),
        ("shell", None),
    ],
)
def test_a_shim_is_passed_by_only_if_it_just_starts_node(name, expected):
    text = (SHIMS / f"{name}.cmd").read_text()
    assert programs.node_shim(r"C:\app\node_modules\.bin\lint.cmd", text) == expected


def test_a_program_is_never_taken_from_the_current_folder_nor_without_an_ending(folder):
    path = os.pathsep.join(["", ".", str(folder)])
    assert programs.which("git", path) is None
    with pytest.raises(FileNotFoundError):
        programs.launchable(["git"], {"PATH": path})
    found = str(folder / "lint.cmd")
    assert programs.which("lint", path) == programs.which(str(folder / "lint")) == found
    assert programs.is_program(found) and not programs.is_program(folder / "lint")


def test_names_reach_node_without_cmd(folder):
    line, env = programs.launchable(["lint", "./a&calc.js", "./100%.js"], {"PATH": str(folder)})
    assert "node.exe" in line.split("lint.js")[0] and line.endswith(' "./a&calc.js" "./100%.js"')
    assert env["NODE_PATH"].endswith(r".pnpm\node_modules")


def test_no_program_can_take_a_name_for_a_glob():
    words = ["ruff", "./[id].py", 'a\\"b\\', "C:\\plain\\"]
    assert programs.command_line(words) == r'ruff "./[id].py" "a\\\"b\\" C:\plain' + "\\"


def test_another_batch_file_gets_quoted_words_or_does_not_start():
    words = [r"C:\my tools\pmd.bat", "check", "./a&b.java", "./(x)^.java", "a,b=c", "", "C:\\a b\\"]
    assert programs.batch_line("cmd.exe", words) == (
        r'"cmd.exe" /d /v:off /s /c ""C:\my tools\pmd.bat" check "./a&b.java" "./(x)^.java" '
        r'"a,b=c" "" "C:\a b\\""'
    )
    for word in ("%PATH%", "!PATH!", 'a"&calc', "a\nb"):
        with pytest.raises(OSError, match="would act on"):
            programs.batch_line("cmd.exe", ["pmd.bat", word])


@pytest.mark.parametrize(("name", "limit"), [("lint.cmd", 32_766), ("other.bat", 8_191)])
def test_a_line_has_room_for_its_files_and_a_longer_one_is_refused(folder, name, limit):
    program = str(folder / name)
    programs.launchable([program, "a" * programs.room_for_files(program)], {})
    with pytest.raises(OSError, match=f"limit of {limit:,}"):
        programs.launchable([program, "a" * limit], {})


def test_a_users_configuration_is_looked_for_where_the_system_keeps_it():
    names, env = ["~/.config/ruff/ruff.toml", "~/.mypy.ini"], {"APPDATA": "C:/Roaming"}
    assert user_files(names, env, "linux") == names
    assert {*names, "C:/Roaming/ruff/ruff.toml"} == set(user_files(names, env, "win32"))
    assert "~/Library/Application Support/ruff/ruff.toml" in user_files(names, env, "darwin")
