"""Two ways to start `reef serve 0`: as users do, and forked with its imports done."""

import multiprocessing
import os
import subprocess
import sys

from tests.support.project import REEF

WINDOWS = sys.platform == "win32"
if not WINDOWS:
    _forking = multiprocessing.get_context("forkserver")
    _forking.set_forkserver_preload(
        ["pytest", "reef_lsp.cli.main", "reef_lsp.web.server", __name__]
    )


class Forked:
    """As much of `Popen` as the tests use."""

    def __init__(self, cwd, env, log):
        self._process = _forking.Process(target=_serve, args=(cwd, env, log))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout):
        self._process.join(timeout)
        return self.poll()

    def kill(self):
        self._process.kill()


def executed(cwd, env, log):
    with log.open("ab") as file:
        streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
        command = [REEF, "serve", "0"]
        return subprocess.Popen(command, cwd=cwd, env=env, start_new_session=True, **streams)


def _serve(cwd, env, log):
    from reef_lsp.cli.main import main

    with log.open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[1:] = ["serve", "0"]
    main()
