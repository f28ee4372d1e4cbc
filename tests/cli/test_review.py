import os
import select
import subprocess

import pytest

from tests.support.project import REEF
from tests.support.samples import only, with_jobs

pty = pytest.importorskip("pty")


class Terminal:
    def __init__(self, project, *arguments):
        self._master, slave = pty.openpty()
        self.process = subprocess.Popen(
            [REEF, *(arguments or ["review"])],
            cwd=project.root,
            env=project.env | {"NO_COLOR": "1"},
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
        )
        os.close(slave)
        self._unread = ""

    def until(self, text):
        while text not in self._unread:
            assert select.select([self._master], [], [], 60)[0], self._unread
            self._unread += os.read(self._master, 4096).decode(errors="replace")
        seen, _, self._unread = self._unread.partition(text)
        return seen

    def press(self, key):
        """Returns the screen up to the menu. Keys are dropped until the terminal is in raw mode."""
        import termios

        seen = self.until("q quit")
        while termios.tcgetattr(self._master)[3] & termios.ICANON:
            assert self.process.poll() is None
            select.select([], [], [], 0.01)
        self.type(key)
        return seen

    def type(self, text):
        os.write(self._master, text.encode())


def test_review_walks_proposals_lapsed_acks_and_open_findings(project):
    with_jobs(project)
    project.write("z.py", "import os\nimport sys\n")
    project.ack("app/jobs.py:13", reason="Only in tests")
    project.ack("app/jobs.py:6", "--propose", reason="A constant")
    project.edit("app/jobs.py", '"empty"', '"blank"')

    terminal = Terminal(project)
    assert "Proposed by" in terminal.press("y")
    assert "Only in tests" in terminal.press("r")
    assert "1 | import os" in terminal.press("n")
    assert "2 | import sys" in terminal.press("a")
    terminal.until("Reason")
    terminal.type("Re-exported\n")
    terminal.until("3 decided, 1 left")
    assert terminal.process.wait(60) == 0

    assert {ack["reason"] for ack in project.acks()} == {
        "A constant",
        "Only in tests",
        "Re-exported",
    }
    assert only(project.check().findings)["snippet"] == "import os"


def test_review_needs_a_terminal(project):
    assert "needs a terminal" in project.reef("review", expect=2).err
