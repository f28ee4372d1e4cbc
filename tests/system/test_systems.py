"""What differs by system, and must come to the same on each."""

import io
import json
import os
import subprocess
import sys
import threading
import zipfile

import pytest

from reef_lsp.agents.copies import environments
from reef_lsp.agents.sandbox.executor import Executor
from reef_lsp.files import disk
from reef_lsp.system import links, os_calls, process
from reef_lsp.system.watchdog import remove_folder


def test_a_script_of_a_copied_environment_imports_the_copy(tmp_path):
    scripts = pytest.importorskip("pip._vendor.distlib.scripts")
    root, copy = tmp_path.resolve() / "real", tmp_path.resolve() / "Zoë"
    for folder, said in ((root, "real"), (copy, "copy")):
        folder.mkdir()
        (folder / "app.py").write_text(f"def main(): print(end={said!r})")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / ".venv"], check=True)
    (environments.package_folders(root / ".venv")[0] / "app.pth").write_text(f"{root}\n")
    python = next((root / ".venv").glob("*/python" + ".exe" * (os.name == "nt")))
    maker = scripts.ScriptMaker(None, str(python.parent))
    maker.executable = str(python)
    maker.make("app = app:main")
    environments.duplicate(root / ".venv", copy / ".venv", root, copy)
    done = Executor(copy, is_sandboxed=False).run(["app"], 300)
    assert (done.stdout, done.stderr) == (b"copy", b"")


def test_a_windows_launcher_never_starts_the_real_environment(tmp_path):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        opened.writestr("__main__.py", "")
    real, copy, script = tmp_path / "a/.venv", tmp_path / "b/.venv", archive.getvalue()
    (real / "Scripts").mkdir(parents=True)
    python = rb"c:\a b\.venv\Scripts\python.exe"
    (real / "Scripts/pips.exe").write_bytes(b'MZ\0#!\0#!"%b"\n\r\n%b' % (python, script))
    (real / "Scripts/uvs.exe").write_bytes(b"MZ\0%b%b\x20\0\0\0UVSC" % (script, python))
    (real / "Scripts/native.exe").write_bytes(b"MZ\0__main__.py")
    environments.duplicate(real, copy, real.parent, copy.parent)
    made = {file.name: file.read_bytes() for file in (copy / "Scripts").iterdir()}
    assert made.keys() == {"pips.exe", "uvs.cmd", "uvs.zip", "native.exe"}
    own = bytes(copy / "Scripts/python.exe")
    assert made["pips.exe"] == b'MZ\0#!\0#!"%b"\n\r\n%b' % (own, script)
    assert made["uvs.cmd"].split() == [b'@"%~dp0python.exe"', b'"%~dp0uvs.zip"', b"%*"]


def test_a_confined_command_works_in_a_home_of_its_own_without_the_users_keys(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("Some_Key", "secret")
    code = """
import json, os, socket, tempfile
socket.socket().close()  # which Windows refuses without SystemRoot
print(json.dumps([os.path.expanduser("~"), tempfile.gettempdir(), os.getenv("Some_Key")]))
"""
    done = Executor(tmp_path, is_sandboxed=False).run([sys.executable, "-c", code], 300)
    home, temporary, key = json.loads(done.stdout)
    assert ("reef-home-" in home, temporary, key) == (True, home, None)


@pytest.mark.parametrize("work", ["cpu", "memory"])
def test_limits_end_a_process_even_in_native_code(tmp_path, work):
    if work == "memory" and (sys.platform == "darwin" or "WINEPREFIX" in os.environ):
        pytest.skip("macOS and Wine do not enforce a limit on memory")
    code = "from reef_lsp.system.os_calls import *; limit_own_memory(1 << 28); "
    code += "limit_own_cpu(0.05); sum(range(10**15))" if work == "cpu" else "bytearray(1 << 29)"
    done = process.run([sys.executable, "-c", code], cwd=tmp_path, timeout=300)
    ending = os_calls.ran_out_of_cpu(done.code, done.stderr), b"MemoryError" in done.stderr
    assert ending == (work == "cpu", work == "memory")


def test_a_file_is_replaced_though_a_reader_has_it_open(tmp_path):
    file = tmp_path / "ack.json"
    file.write_bytes(b"old")
    with file.open("rb") as reader:
        threading.Timer(0.05, reader.close).start()
        disk.write_atomically(file, b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"new"]


@pytest.mark.skipif("WINEPREFIX" in os.environ, reason="Wine makes no junctions")
def test_a_link_may_come_before_its_folder_and_is_removed_without_it(tmp_path):
    copy, like, later = tmp_path / "copy", tmp_path / "like", tmp_path / "later/package"
    copy.mkdir()
    like.mkdir()
    links.make_link(copy / "package", later, like)
    later.mkdir(parents=True)
    (later / "index.js").write_text("kept")
    assert (links.is_link(copy / "package"), links.is_link(later)) == (True, False)
    assert (copy / "package/index.js").read_text() == "kept"
    remove_folder(copy)
    assert (copy.exists(), (later / "index.js").exists()) == (False, True)


def test_since_has_a_link_as_a_file_where_git_checks_it_out_so(project):
    project.git("config", "core.symlinks", "false")
    project.write("link.py", "missing")
    blob = project.git("hash-object", "-w", "link.py").strip()
    project.git("update-index", "--add", "--cacheinfo", f"120000,{blob},link.py")
    project.commit()
    project.write("new.py", "import os\n")
    said = project.reef("check", "--since", "HEAD", expect=1).out
    assert ("new.py" in said, "link.py" in said, "already open" in said) == (True, False, True)
