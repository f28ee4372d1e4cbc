"""Runs `reef` in a fresh process that was forked with its imports done, which is most of its time.

Run as a script, this is the process that forks. It reads one request a line, and answers with the
exit code.
"""

import atexit
import contextlib
import gc
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

_own = threading.local()
_SELDOM_NEEDED = ("__main__", "lsp", "mcp", "web", "files.watch", "agents.workers.")
_IMPORTED_LATE = ("bs4", "ruff")


def run_reef(arguments, cwd, env, stdin, script=__file__):
    """Returns the exit code, stdout and stderr. `script` calls `serve_commands`."""
    if not (server := vars(_own).get(script)):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        server = subprocess.Popen([sys.executable, "-P", script], text=True, **pipes)
        vars(_own)[script] = server
        atexit.register(server.communicate)
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        for stream, data in zip(streams, (stdin, b"", b""), strict=True):
            stream.write_bytes(data)
        request = [list(map(os.fspath, arguments)), str(cwd), env, list(map(str, streams))]
        print(json.dumps(request), file=server.stdin, flush=True)
        return int(server.stdout.readline()), streams[1].read_bytes(), streams[2].read_bytes()


def _serve():
    """Returns only in a child, with its request."""
    import reef_lsp

    for module in pkgutil.walk_packages(reef_lsp.__path__, "reef_lsp."):
        if not module.name.removeprefix("reef_lsp.").startswith(_SELDOM_NEEDED):
            with contextlib.suppress(Exception):  # a command that needs it will say so
                importlib.import_module(module.name)
    for library in _IMPORTED_LATE:
        importlib.import_module(library)
    gc.freeze()  # or a child's first collection copies every page
    for line in sys.stdin:
        if not (child := os.fork()):
            return json.loads(line)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    sys.exit()


def serve_commands(prepare=lambda: None):
    from reef_lsp.cli.main import main

    sys.argv[1:], cwd, env, streams = _serve()
    for number, stream in enumerate(streams):
        os.dup2(os.open(stream, os.O_RDWR), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    signal.alarm(300)
    prepare()
    try:
        main()
    except SystemExit as ending:
        sys.stdout.flush()
        sys.stderr.flush()
        atexit._run_exitfuncs()
        os._exit(ending.code)  # tearing the modules down would take as long as the command


if __name__ == "__main__":
    serve_commands()
