"""Whatever has happened, a warm check, a cold one and the analyzer's own command agree.

`REEF_TEST_SEED` picks other histories, and `REEF_TEST_LONG` makes them more and longer.
"""

import contextlib
import os
import random
import re
import shutil
import time

import pytest

from reef_lsp.engine import json
from reef_lsp.engine.workspace import Workspace
from tests.faults.projects import answer, function
from tests.faults.rigged import IS_LONG, SETTLED_NS, rigged
from tests.support.needs import need
from tests.support.project import RUFF, Project
from tests.support.samples import select

SEED = int(os.environ.get("REEF_TEST_SEED", "0"))
PATHS = ["a.py", "b.py", "pkg/a.py", "pkg/c.py", "other/deep/d.py"]
PATTERNS = ["", "pkg/", "b.py", "other/", "d.py"]


class History:
    """Each `do_` method is a step. The server and the command each have a store of their own."""

    def __init__(self, project, seed):
        self.project, self.chance, self.steps = project, random.Random(seed), []
        project.write("steady.py", "")
        self.start()
        project.commit()
        project.git("branch", "side")
        self.server = Workspace(project.root, consent=True, state=project.folder / "server")
        self.compare()
        project.ack(f"--source={self.name}")
        project.commit()

    def play(self, steps):
        moves = sorted(name for name in dir(self) if name.startswith("do_"))
        with contextlib.closing(self.server):
            for _ in range(steps):
                for move in self.chance.choices(moves, k=self.chance.choice([1, 1, 2])):
                    self.steps.append(move)
                    getattr(self, move)()
                self.compare()

    def compare(self):
        project, unparsed = self.project, self.unparsed()
        time.sleep(SETTLED_NS * 1.5e-9)
        said = self.reef("status").json
        shown, served = self.found(), self.served(self.server.snapshot())
        checked, warm = self.reef("check"), self.found()
        with self.elsewhere() as other:
            cold = other.check()
            right = [f for f in other.findings() if f["status"] != "resolved"]

        def rows(findings):
            """A file that does not parse keeps its earlier findings, which a clone cannot know."""
            current = (f for f in findings if f["freshness"] != "historical")
            return answer(f for f in current if f["subjectId"] not in unparsed)

        story = f"{self.steps}\n{checked.err}\n{project.git('status', '--short', '--ignored')}"
        assert checked.code == cold.code != 2, story
        assert rows(warm) == rows(right), story
        assert rows(self.served(self.server.run(), always=True)) == rows(right), story
        assert served is None or rows(served) == rows(right), story
        assert said["verdict"] in ("unknown", checked.json["verdict"]), story
        if all(source["state"] == "fresh" for source in said["sources"]):
            assert rows(shown) == rows(right), story
        own = {row for row in self.own_findings() if row[0] not in unparsed}
        assert {(row[0], row[1], row[4]) for row in rows(right)} == own, story

    def reef(self, *arguments):
        return rigged(self.project, *arguments, "--format=json", remembering=1)

    def found(self):
        return [
            f for f in self.reef("findings", "--status=all").findings if f["status"] != "resolved"
        ]

    def served(self, snapshot, always=False):
        if always or all(status.state == "fresh" for status in snapshot.statuses()):
            return [
                json.finding_json(f) for f in snapshot.view().findings if f.status != "resolved"
            ]
        return None

    @contextlib.contextmanager
    def elsewhere(self):
        """A clone if that has everything. A commit would change the state that is being tested."""
        project = self.project
        other = Project(project.folder / "cold", git=False)
        if project.git("status", "--porcelain", "--ignored") or project.read(".git/info/exclude"):
            shutil.copytree(project.root, other.root, dirs_exist_ok=True)
        else:
            other.git("clone", "--depth=1", project.root.as_uri(), ".")
        yield other
        shutil.rmtree(other.folder)

    def files(self):
        found = (file.relative_to(self.project.root) for file in self.project.root.rglob("*.py"))
        return sorted({file.as_posix() for file in found} - {"steady.py"})

    def unparsed(self):
        return {path for path in self.files() if "broken" in self.project.read(path)}

    def some_file(self):
        return self.chance.choice(self.files() or [None])

    def try_git(self, *arguments):
        self.project.run("git", *arguments)  # what git declines is a step that changes nothing

    def do_write(self):
        pieces = self.chance.choices(self.pieces, k=self.chance.randrange(4))
        self.project.write(self.chance.choice(PATHS), "".join(pieces).encode())

    def do_edit(self):
        if path := self.some_file():
            parts = [self.project.read(path), self.chance.choice([*self.pieces, *self.faults])]
            self.project.write(path, "".join(self.chance.sample(parts, 2)).encode())

    def do_copy(self):
        if path := self.some_file():
            self.project.write(self.chance.choice(PATHS), self.project.read(path).encode())

    def do_delete(self):
        if path := self.some_file():
            (self.project.root / path).unlink()

    def do_move(self):
        if path := self.some_file():
            (new := self.project.root / self.chance.choice(PATHS)).parent.mkdir(0o777, True, True)
            self.try_git("mv", "--force", path, new)

    def do_commit(self):
        self.project.commit()

    def do_switch(self):
        self.project.commit()
        is_main = self.project.git("branch", "--show-current").strip() == "main"
        self.try_git("switch", "side" if is_main else "main")

    def do_stash(self):
        self.try_git("stash", *self.chance.choice([["--include-untracked"], ["push"], ["pop"]]))
        if self.project.git("ls-files", "--unmerged"):
            self.project.git("reset", "--hard")

    def do_reset(self):
        self.try_git("reset", *self.chance.choice([["--hard"], ["--hard", "HEAD~"], ["HEAD~"]]))

    def do_ignore(self):
        file = self.chance.choice([".gitignore", ".git/info/exclude"])
        self.project.write(file, self.chance.choice(PATTERNS))
        ignored = self.project.git("ls-files", "-ci", "--exclude-standard").split()
        if ignored and self.chance.random() < 0.5:
            self.try_git("rm", "--cached", "--force", *ignored)

    def do_check_one_file(self):
        if path := self.some_file():
            self.reef("check", path)

    def do_ack(self):
        found = [f for f in self.reef("check").findings if f["status"] == "open"]
        if found := [f for f in found if f["subjectId"] not in self.unparsed()]:
            scope = self.chance.choice(["statement", "flow", "function"])
            target = self.chance.choice(found)["findingId"]
            self.project.ack(target, f"--scope={scope}")

    def do_tidy(self):
        before = self.reef("check").findings
        self.project.reef("acks", "tidy", expect=0)
        assert answer(self.reef("check").findings) == answer(before), self.steps


class FileByFile(History):
    name = "ruff"
    # Few enough that copies, twins, moves and undos come about by chance.
    pieces = (
        function("load"),
        function("save"),
        function("load").replace("def load", "def read"),
        function("load").replace("return value", "return [value]"),
        function("load").replace("eval", "repr"),
        "def twins(text):\n    eval(text)\n    eval(text)\n\n\n",
        "import os\n",
        "# Only a comment.\n",
    )
    faults = ("def broken(:\n",)

    def start(self):
        select(self.project, "S307,F401")
        self.project.write(".git/info/exclude", "")
        self.project.write("a.py", self.pieces[0] + self.pieces[5])
        self.project.write("pkg/c.py", self.pieces[6] + self.pieces[1])

    def do_configure(self):
        rules = self.chance.choice([["S307"], ["F401"], ["S307", "F401"]])
        self.project.write("shared.toml", f"lint.select = {rules}\n")
        left_out = self.chance.choice([[], ["pkg"], ["b.py"]])
        self.project.write("ruff.toml", f'extend = "shared.toml"\nexclude = {left_out}\n')
        self.project.git("add", "shared.toml")

    def do_configure_a_folder(self):
        file = self.project.write("pkg/ruff.toml", 'lint.select = ["F401"]\n')
        if self.chance.random() < 0.4:
            file.unlink()

    def own_findings(self):
        found = self.project.run(RUFF, "check", "--no-cache", "--output-format=json", ".").json
        root = self.project.root
        return {
            (os.path.relpath(f["filename"], root), f["location"]["row"], f["code"]) for f in found
        }


class AcrossFiles(History):
    name = "mypy"
    pieces = (
        "def f(x: int) -> None: ...\n",
        "def f(x: str) -> None: ...\n",
        "import a\na.f(1)\n",
        "import b\nb.f(1)\n",
        "from pkg import c\nc.f('')\n",
    )
    faults = ()

    def start(self):
        self.project.settings("detect = false\n[analyzers.mypy]\n")
        self.project.write(".git/info/exclude", "")
        self.do_configure()
        self.project.write("a.py", self.pieces[1])
        self.project.write("b.py", self.pieces[2])

    def do_configure(self):
        lenient = self.chance.choice([True, False])
        options = f"explicit_package_bases = True\nignore_missing_imports = {lenient}\n"
        self.project.write("mypy.ini", f"[mypy]\n{options}")

    def own_findings(self):
        cache = f"--cache-dir={self.project.folder / 'own-cache'}"
        printed = self.project.run(need("mypy"), cache, ".").out
        listed = self.project.git("ls-files", "-co", "--exclude-standard").split()
        found = re.findall(r"^(\S+):(\d+): error: .*\[([\w-]+)\]$", printed, re.M)
        return {(path, int(line), code) for path, line, code in found if path in listed}


@pytest.mark.parametrize("seed", range(SEED, SEED + (8 if IS_LONG else 1)))
def test_with_an_analyzer_of_single_files(project, seed):
    FileByFile(project, seed).play(30 if IS_LONG else 10)


@pytest.mark.parametrize("seed", range(SEED, SEED + (2 if IS_LONG else 1)))
def test_with_a_type_checker(project, seed):
    need("mypy")
    AcrossFiles(project, seed).play(12 if IS_LONG else 2)
