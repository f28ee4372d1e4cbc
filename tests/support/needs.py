"""Programs that a test needs and that Reef does not install."""

import os
import shutil
import signal
import sys
import sysconfig

import pytest

KILL = getattr(signal, "SIGKILL", None)  # for the parameters of a test that Windows skips


def need(program):
    """Its path. Without it the test is skipped, except in CI, where it fails."""
    found = shutil.which(program) or shutil.which(program, path=sysconfig.get_path("scripts"))
    if found:
        return found
    if os.environ.get("CI"):
        pytest.fail(f"{program} is not installed, and CI must not skip a test for that")
    pytest.skip(f"{program} is not installed")


def as_user():
    """Root reads and writes everything, unless it gives up the capabilities that let it."""
    need_posix("permission bits")
    return [need("setpriv"), "--bounding-set=-all"] if os.geteuid() == 0 else []


def posix_only(why):
    """A mark. `why` names what the test uses that Windows lacks."""
    return pytest.mark.skipif(sys.platform == "win32", reason=f"Windows has no {why}")


def need_posix(why):
    """As `posix_only`, from inside a fixture or a helper."""
    if sys.platform == "win32":
        pytest.skip(f"Windows has no {why}")


def linux_only(why):
    return pytest.mark.skipif(sys.platform != "linux", reason=f"only Linux has {why}")
