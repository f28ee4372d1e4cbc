"""What analyzers print, from the process to the report. Spoiled, it is never taken for clean."""

import json
import re
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from reef_lsp.engine.workspace import Workspace
from reef_lsp.system import process
from tests.analyzers.sarif.logs import RECORDED, log, region, result, run
from tests.analyzers.tools import each, only
from tests.fuzz.mangling import spoiled_lines

FORMATS = ("text", "json", "sarif", "github", "gitlab")
_SCRATCH = re.compile(r"[^=@]*/reef-scratch-\w+(?=/|$)")


class Replay:
    """Starts a program once for each command line, and from then on repeats what it printed."""

    def __init__(self, monkeypatch):
        self.spoil = lambda done: done
        self._calls = {}
        self._run = process.run
        monkeypatch.setattr(process, "run", self._replayed)

    def _replayed(self, words, **options):
        key = tuple(_SCRATCH.sub("", word) for word in words)
        folders = {Path(found[0]) for word in words if (found := _SCRATCH.search(word))}
        if key not in self._calls:
            done = self._run(words, **options)
            files = (file for folder in folders for file in folder.iterdir() if file.is_file())
            self._calls[key] = done, {file.name: file.read_bytes() for file in files}
        done, files = self._calls[key]
        for folder in folders:
            for name, data in files.items():
                (folder / name).write_bytes(data)
        return done if Path(words[0]).name == "git" else self.spoil(done)


def fuzz_output(project, command, fuzz, monkeypatch):
    replay, workspace = Replay(monkeypatch), Workspace(project.root, consent=True)
    assert command("check").code == 1
    workspace.run()
    assert [f["status"] for f in command("findings", "--format=json").findings] == ["open"]

    def attempt(chance):
        denials = []

        def spoil(done):
            if not done.code and chance.random() < 0.5:
                return done
            done = replace(done, stdout=spoiled_lines(done.stdout, chance))
            # A whole SARIF log may be empty, with any exit code that the settings allow.
            is_empty_log = b'"runs"' in done.stdout and b'"results": []' in done.stdout
            denials.append(done.code and not is_empty_log and done.stdout[:700])
            return done

        replay.spoil = spoil
        workspace.run()
        replay.spoil = lambda done: done
        shown = command("findings", "--format=json")
        (source,) = shown.json["sources"]
        # Its exit code says that it found something, whatever became of the text.
        assert shown.findings or source["state"] != "fresh" or not any(denials), denials
        assert command("findings", "--format", chance.choice(FORMATS)).code == 0
        return source["state"]

    fuzz(attempt, 10)


@each(but=["basedpyright", "tsc5"])
def test_an_analyzers_output(project, command, fuzz, monkeypatch, tool):
    tool.set_up(project)
    fuzz_output(project, command, fuzz, monkeypatch)


@pytest.mark.parametrize("form", ["lines", "sarif"])
def test_a_commands_output(project, command, fuzz, monkeypatch, form):
    project.write("a.py", "é = eval(input())\n")
    pattern = r"(?P<path>.+?):(?P<line>\d+):(?P<column>\d+): (?P<code>\w+) (?P<message>.+)"
    sarif = log(run(result("a.py", region(1, 5, 9)))).decode()
    text, keys = ("a.py:1:5: X1 Look", {"pattern": pattern}) if form == "lines" else (sarif, {})
    project.script("lint", f"print({text!r}); raise SystemExit(1)")
    only(project, "house", command=["./lint"], format=form, files=["*.py"], **keys)
    fuzz_output(project, command, fuzz, monkeypatch)


def test_sarif_logs(project, command, fuzz):
    shutil.copytree(RECORDED / "project", project.root, dirs_exist_ok=True)
    project.settings("detect = false\n")
    samples, file = sorted(RECORDED.glob("logs/*")), project.folder / "scan.sarif"

    def attempt(chance):
        file.write_bytes(data := spoiled_lines(chance.choice(samples).read_bytes(), chance))
        shutil.rmtree(project.home, ignore_errors=True)
        if code := command("ingest", file).code:
            return code
        json.loads(data.decode("utf-8-sig", "replace"), parse_int=str)  # so it was whole
        assert command("findings", "--format", chance.choice(FORMATS)).code == 0
        command("baseline")
        assert command("verify").code == 0
        shutil.rmtree(project.root / ".reef/baseline", ignore_errors=True)
        return 0

    fuzz(attempt, 20)
