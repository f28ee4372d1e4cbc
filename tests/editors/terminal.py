"""A terminal to type into and read from: a tmux server of the test's own."""

import subprocess
import tempfile
from pathlib import Path

from tests.lsp.peer import until

CONFIGS = Path(__file__).parents[2] / "docs" / "editors"


class Terminal:
    def __init__(self, tmux, folder, env):
        self._sockets = tempfile.TemporaryDirectory()  # a socket's path has to be short
        self._command = [tmux, "-u", "-f", "/dev/null", "-S", f"{self._sockets.name}/tmux"]
        self._options = {"cwd": folder, "env": env, "capture_output": True, "encoding": "utf-8"}

    def start(self, *command):
        self._tmux("new-session", "-d", "-x", "200", "-y", "30", *map(str, command))

    def type(self, text):
        self._tmux("send-keys", "-l", "--", text)

    def enter(self, text=""):
        self.type(f"{text}\r")

    def escape(self, until_gone):
        """Wait, or the next key would be read as Alt and that key."""
        self._tmux("send-keys", "Escape")
        self.loses(until_gone)

    def screen(self):
        return self._tmux("capture-pane", "-p")

    def shows(self, text):
        return until(lambda: text in (screen := self.screen()) and screen, self.screen)

    def loses(self, text):
        until(lambda: text not in self.screen(), self.screen)

    def close(self):
        subprocess.run([*self._command, "kill-server"], check=False, **self._options)
        self._sockets.cleanup()

    def _tmux(self, *arguments):
        return subprocess.run([*self._command, *arguments], check=True, **self._options).stdout
