"""Install what the tests need into `.venv`, and run them. Arguments go to pytest."""

import os
import subprocess
import sys

from environment import ROOT, prepare

if __name__ == "__main__":
    command = [prepare("[dev]"), "-m", "pytest", "--numprocesses=auto", *sys.argv[1:]]
    # The tests' own files are UTF-8. Reef is started without this, as users start it.
    env = os.environ | {"PYTHONUTF8": "1"}
    sys.exit(subprocess.run(command, cwd=ROOT, env=env, check=False).returncode)
