import os

import pytest

from tests.agents.workers.bench import FLAWED, KEY, Bench
from tests.agents.workers.loopback import Loopback


@pytest.fixture
def serve():
    servers = []

    def start(*script):
        servers.append(Loopback(*script))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def bench(project, monkeypatch):
    for name in os.environ:
        if name.startswith(("ANTHROPIC_", "OPENAI_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
            project.env.pop(name, None)
    monkeypatch.setenv("REEF_HOME", str(project.home))
    monkeypatch.setenv("MODEL_ACCESS", KEY)
    project.env["MODEL_ACCESS"] = KEY
    project.write("a.py", FLAWED)
    return Bench(project)
