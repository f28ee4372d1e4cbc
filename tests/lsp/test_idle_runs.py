"""After a change, the changed files run at once, and everything when the user is idle."""

import asyncio
import json
from types import SimpleNamespace

from reef_lsp.lsp import idle_runs


def files_per_run(project):
    records = json.loads(project.reef("evidence", "export", expect=0).out)["evidence"]
    return [record["content"]["files"] for record in records if record["kind"] == "run"]


def test_a_new_file_is_checked_alone_and_then_all(app, editor):
    [everything] = files_per_run(app)
    app.write("new.py", "eval(input())\n")
    editor.shows("new.py", "S307")
    editor.settles("fresh", open=2)
    assert files_per_run(app) == [everything, 1, everything + 1]


def test_a_changed_configuration_reaches_files_that_did_not_change(app, editor):
    app.write("other.py", "print(1)\n")
    editor.settles("fresh", open=1)
    app.write("ruff.toml", 'lint.select = ["T201"]\n')
    editor.shows("other.py", "T201")


def test_runs_that_are_always_due_take_a_tenth_of_the_time(monkeypatch):
    clock, spent = SimpleNamespace(now=0.0), {"quick": 0, "slow": 0}

    async def sleep(seconds):
        clock.now += seconds

    monkeypatch.setattr(idle_runs, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(idle_runs, "asyncio", SimpleNamespace(sleep=sleep))

    async def keep_due():
        done = asyncio.Event()

        async def run(source):
            spent[source] += (cost := 1 if source == "quick" else 30)
            clock.now += cost
            if clock.now < 20_000:
                runs.set_due(spent, 2)
            else:
                runs.set_due((), 2)
                done.set()

        runs = idle_runs.IdleRuns(SimpleNamespace(spawn=asyncio.create_task), run)
        runs.set_due(spent, 2)
        await done.wait()

    asyncio.run(keep_due())
    assert 0.05 < sum(spent.values()) / clock.now <= 0.1
    assert spent["quick"] > 10 * spent["slow"] / 30
