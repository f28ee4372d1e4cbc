"""A stand-in executable that passes each call on to the real analyzer, or misbehaves on demand."""

import json

from tests.support.needs import need

_SCRIPT = """
import json, os, pathlib, signal, subprocess, sys

here = pathlib.Path(__file__)
arguments = sys.argv[1:]
with open(here.with_suffix(".log"), "a") as log:
    print(json.dumps({{"cwd": os.getcwd(), "arguments": arguments}}), file=log)
fault = os.environ.get("FAULT")
if fault and arguments == ["--version"]:  # each failure asks, and some tools are slow to say
    if not (said := here.with_suffix(".version")).exists():
        said.write_bytes(subprocess.check_output([{real!r}, *arguments]))
    sys.stdout.buffer.write(said.read_bytes())
    sys.exit()
if not fault or not any("json" in word or word == "--listFiles" for word in arguments):
    os.execv({real!r}, [{real!r}, *arguments])
if fault == "crash":
    os.kill(os.getpid(), signal.SIGKILL)
if fault == "exception":
    sys.exit("the analyzer fell over")
if fault == "hang":
    signal.pause()
if fault == "prose":
    print("All checks passed!")
if fault in ("half", "lines"):
    done = subprocess.run([{real!r}, *arguments], stdout=subprocess.PIPE)
    lines = done.stdout.strip().splitlines(keepends=True)
    half = done.stdout[: len(done.stdout) // 2 - 3]
    sys.stdout.buffer.write(half if fault == "half" else b"".join(lines[:-1]))
    sys.exit(done.returncode)
"""


class Wrapper:
    """Set FAULT in the environment to choose how it fails."""

    def __init__(self, project, tool, path="../bin/analyzer"):
        real = need(tool.program or tool.name)
        self.file = project.script(path, _SCRIPT.format(real=real)).resolve()
        self.path = str(self.file)

    def calls(self):
        """Those since this was last asked."""
        log = self.file.with_suffix(".log")
        calls = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
        log.unlink(missing_ok=True)
        return calls

    def upgrade(self):
        self.file.write_text(self.file.read_text() + "# a newer version\n")
