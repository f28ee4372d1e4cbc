"""Each case has a process of its own, as pytest's threads would keep the work from forking."""

import subprocess
import sys

import pytest

from reef_lsp.system.os_calls import cores
from tests.support.needs import linux_only

pytestmark = [pytest.mark.skipif(cores() < 2, reason="needs two cores"), linux_only("safe forks")]
PRELUDE = "import os, time; from reef_lsp.system.parallel import spread; me = os.getpid()\n"


def printed(code):
    command = [sys.executable, "-c", PRELUDE + code]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    return done.stdout.strip() or done.stderr.splitlines()[-1]


def test_results_come_in_order_from_several_processes():
    code = """
found = spread(lambda n: (time.sleep(0.001), n, os.getpid()), range(700))
print([n for _, n, _ in found] == list(range(700)), len({pid for *_, pid in found}) > 1)"""
    assert printed(code) == "True True"


def test_the_work_of_a_fork_that_dies_is_done_again():
    code = """
def square(n):
    time.sleep(0.001)
    return n * n if os.getpid() == me else os._exit(9)
print(spread(square, range(200)) == [n * n for n in range(200)])"""
    assert printed(code) == "True"


def test_an_error_reaches_the_caller():
    assert printed("spread(lambda n: 1 // (n - 150), range(200))").startswith("ZeroDivisionError")


def test_no_fork_outlives_a_reef_that_is_killed():
    # The forks share its output, so that ends only when they all have.
    code = "spread(lambda n: (print(1, flush=True), os.kill(me, 9), time.sleep(600)), range(200))"
    assert printed(code).startswith("1")
