"""Seeded fuzzing. REEF_TEST_LONG=1 runs fifty times the rounds; REEF_TEST_SEED=N runs others."""

import os
import random
import signal
import traceback

import pytest
from click.testing import CliRunner

from reef_lsp.cli.main import reef
from reef_lsp.model.errors import ReefError
from tests.support.needs import need_posix
from tests.support.project import Result

_FACTOR = 50 if os.environ.get("REEF_TEST_LONG") else 1
_SEED = os.environ.get("REEF_TEST_SEED", "0")
_HANG = 20  # seconds of CPU in one round, which needs a few hundredths


class _Hang(BaseException):
    pass


def _give_up(*_):
    raise _Hang


@pytest.fixture
def fuzz(request):
    """Calls `attempt(chance)` many times, and fails with one example of each fault."""

    need_posix("timer on processor time")

    def fuzz(attempt, rounds):
        faults, outcomes = {}, []
        for number in range(rounds * _FACTOR):
            signal.setitimer(signal.ITIMER_PROF, _HANG)
            try:
                outcomes.append(attempt(random.Random(f"{request.node.name} {_SEED} {number}")))
            except ReefError:
                outcomes.append("refused")
            except (Exception, _Hang) as error:
                frames = traceback.extract_tb(error.__traceback__)[1:]
                own = [f for f in frames if "reef_lsp" in f.filename][-3:] or frames[-1:]
                story = f"round {number}: {error!r:.1000}\n{''.join(traceback.format_list(own))}"
                faults.setdefault((type(error), own[-1].filename, own[-1].lineno), story)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
        if faults:
            pytest.fail("\n".join(faults.values()), pytrace=False)
        # Among a few rounds that can be chance, since samples hold the time and their folder.
        assert len(outcomes) < 100 or len(set(outcomes)) > 1, f"all ended alike: {outcomes[0]}"

    before = signal.signal(signal.SIGPROF, _give_up)
    yield fuzz
    signal.signal(signal.SIGPROF, before)


@pytest.fixture
def command(project, monkeypatch):
    """Runs `reef` in this process, where a round costs least. Only a ReefError is caught."""
    monkeypatch.chdir(project.root)
    for name in os.environ.keys() - project.env.keys():
        monkeypatch.delenv(name)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)

    def command(*arguments):
        try:
            done = CliRunner().invoke(
                reef, list(map(str, arguments)), standalone_mode=False, catch_exceptions=False
            )
        except ReefError as error:
            return Result(2, "", str(error))
        return Result(done.return_value or 0, done.stdout, done.stderr)

    return command
