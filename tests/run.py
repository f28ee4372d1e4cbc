"""Install what the tests need into `.venv`, and run them. Arguments go to pytest."""

import subprocess
import sys

from environment import ROOT, prepare

if __name__ == "__main__":
    command = [prepare("[dev]"), "-m", "pytest", "--numprocesses=auto", *sys.argv[1:]]
    sys.exit(subprocess.run(command, cwd=ROOT, check=False).returncode)
