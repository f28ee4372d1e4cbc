"""A real PostgreSQL on loopback, which lives as long as the tests that use it."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from pg8000.native import Connection

from tests.support.needs import need


@dataclass
class Database:
    port: int
    name: str
    password = "s3cr3t/p@ss"

    @property
    def url(self):
        return f"postgresql://owner:s3cr3t%2Fp%40ss@127.0.0.1:{self.port}/{self.name}"

    def run(self, sql):
        address = {"host": "127.0.0.1", "port": self.port, "database": self.name}
        with Connection("owner", password=self.password, **address) as connection:
            return connection.execute_simple(sql).rows


@pytest.fixture(scope="session")
def postgres_server():
    programs = Path(need("initdb")).resolve().parent
    # PostgreSQL refuses to run as root, and another user cannot enter pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    folder = Path(tempfile.mkdtemp(prefix="reef-postgres-"))
    (folder / "password").write_text(Database.password)
    if user:
        shutil.chown(folder, user)
        shutil.chown(folder / "password", user)

    def run(program, *arguments):
        command = [programs / program, "-D", folder / "data", *arguments]
        subprocess.run(command, user=user, cwd=folder, check=True, timeout=120)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    try:
        run("initdb", "-U", "owner", "-A", "scram-sha-256", "--pwfile=password", "-N", "-E", "UTF8")
        options = f"-p {port} -h 127.0.0.1 -k '' -F"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", options)
        yield Database(port, "postgres"), itertools.count()
        run("pg_ctl", "stop", "--mode=immediate")
    finally:
        shutil.rmtree(folder)


@pytest.fixture
def postgres(postgres_server):
    """An empty database."""
    server, numbers = postgres_server
    database = Database(server.port, f"test{next(numbers)}")
    server.run(f"CREATE DATABASE {database.name}")
    return database
