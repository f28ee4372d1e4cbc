"""Projects for the server's tests."""

import json
import sys

RUFF = '[lint]\nselect = ["F401", "S307"]\n'
APP = "def load(text):\n    return eval(text)\n"

# Reports each line with TODO. It notes its process id, then waits for as long as `hold` exists.
_TODO = """
import json, os, pathlib, sys, time
control, *names = sys.argv[1:]
results = [
    {"ruleId": "T1", "message": {"text": "left to do"}, "locations": [{"physicalLocation": {
        "artifactLocation": {"uri": name}, "region": {"startLine": number}}}]}
    for name in names
    for number, line in enumerate(open(name), 1)
    if "TODO" in line
]
with open(f"{control}/runs", "a") as runs:
    print(os.getpid(), file=runs)
while os.path.exists(f"{control}/hold"):
    time.sleep(0.02)
if os.path.exists(f"{control}/crash"):
    print("out of cheese", file=sys.stderr)
    sys.exit(3)
run = {"tool": {"driver": {"name": "todo"}}, "results": results}
print(json.dumps({"version": "2.1.0", "runs": [run]}))
"""


class Todo:
    """An analyzer of the project's own, which a test can hold up or crash."""

    def __init__(self, project, control):
        self._control = control
        control.mkdir()
        (control / "todo.py").write_text(_TODO)
        command = [sys.executable, str(control / "todo.py"), str(control), "{files}"]
        section = f'[analyzers.todo]\ncommand = {json.dumps(command)}\nfiles = ["*.py"]\n'
        project.write(".reef/config.toml", f"detect = false\n{section}")

    @property
    def runs(self):
        log = self._control / "runs"
        return [int(pid) for pid in log.read_text().split()] if log.exists() else []

    def set(self, name):
        (self._control / name).touch()

    def unset(self, name):
        (self._control / name).unlink(missing_ok=True)


def sarif(tool, *results):
    run = {"tool": {"driver": {"name": tool}}, "results": list(results)}
    return json.dumps({"version": "2.1.0", "runs": [run]})
