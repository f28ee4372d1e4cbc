"""A real `reef serve` on a free loopback port, and a plain HTTP client for it."""

import http.client
import json
import os
import re
import signal
import time
from dataclasses import dataclass

from tests.web.launching import WINDOWS, Forked, executed

PATIENCE = 120  # seconds; only a failing test waits this long


def until(probe):
    deadline = time.monotonic() + PATIENCE
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        assert self.headers["content-type"] == "application/json"
        return json.loads(self.body)


class Stream:
    def __init__(self, connection):
        self.connection = connection
        self.response = connection.getresponse()
        assert self.response.status == 200, self.response.read()
        assert self.response.headers["content-type"].startswith("text/event-stream")

    def __iter__(self):
        fields = {}
        for line in map(bytes.decode, self.response):
            name, _, value = line.removesuffix("\n").partition(": ")
            if name:
                fields[name] = json.loads(value) if name == "data" else value
            elif fields:
                yield fields
                fields = {}

    def through(self, name):
        """The events up to the next one of this name."""
        events = []
        for event in self:
            events.append(event)
            if event["event"] == name:
                return events
        raise AssertionError(f"the stream ended without `{name}`: {events}")


class Served:
    def __init__(self, project, env=None):
        self.project = project
        self.log = project.folder / f"serve-{time.time_ns()}.log"
        self.log.touch()
        launch = executed if env or WINDOWS else Forked
        self.process = launch(project.root, project.env | (env or {}), self.log)
        until(lambda: "\n" in self.log.read_text() or self.process.poll() is not None)
        self.greeting = self.log.read_text().partition("\n")[0] + "\n"
        found = re.search(r"http://127\.0\.0\.1:(\d+)/(?:#token=(\w+))?", self.greeting)
        assert found, self.log.read_text()
        self.url, self.port = found[0], int(found[1])
        self.token = found[2] or env["REEF_DAEMON_TOKEN"]
        self._connections = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.stop()
        for connection in self._connections:
            connection.close()

    def stop(self, how=signal.SIGINT):
        """Returns the exit code, and what it printed after its first line. Windows kills it."""
        if self.process.poll() is None:
            os.kill(self.process.pid, how)
        try:
            code = self.process.wait(PATIENCE)
        finally:
            self.process.kill()
        return code, self.log.read_text().removeprefix(self.greeting)

    def send(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        self._connections.append(connection)
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        body = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method, path, body, {k: v for k, v in headers.items() if v is not None})
        return connection

    def ask(self, method, path, body=None, headers=None):
        connection = self.send(method, path, body, headers)
        response = connection.getresponse()
        answer = Answer(response.status, response.headers, response.read())
        connection.close()
        assert b"Traceback" not in answer.body
        return answer

    def get(self, path, expect=200):
        answer = self.ask("GET", path)
        assert answer.status == expect, answer.body
        return answer.json

    def post(self, path, body=None, expect=200):
        answer = self.ask("POST", path, body)
        assert answer.status == expect, answer.body
        return answer.json

    def stream(self, path, after=None):
        return Stream(self.send("GET", path, headers={"Last-Event-ID": after}))
