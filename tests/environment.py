"""The environment `.venv`, for the two scripts that need nothing installed but Python and git."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_FOLDER = ROOT / ".venv"


def prepare(extra=""):
    """Install Reef there, unless that has been done for this pyproject.toml. Returns its Python."""
    python = _FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamps = [_FOLDER / f"installed{each}" for each in (extra, "[dev]")]
    if not any(stamp.is_file() and stamp.read_text() == wanted for stamp in stamps):
        print("Installing Reef into .venv ...", flush=True)
        venv.create(_FOLDER, with_pip=True, symlinks=os.name != "nt")
        install = [python, "-m", "pip", "install", "--quiet", "--editable", f".{extra}"]
        if subprocess.run(install, cwd=ROOT, check=False).returncode:
            sys.exit("error: pip could not install Reef; its message is above")
        stamps[0].write_text(wanted)
    return python


if __name__ == "__main__":
    prepare("[dev]")
