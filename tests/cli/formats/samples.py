"""A little flawed code, and logs about it."""

import json
import shlex

from tests.analyzers.sarif import logs

SHELL = """
import subprocess


def build(target):
    command = "make"
    subprocess.run(command, shell=True)
"""
RUFF = 'detect = false\n[analyzers.ruff]\nargs = ["--select", "S602,S307,F401,E711"]\n'


def ingest(project, *runs, options=(), expect=0):
    return project.reef("ingest", "-", *options, stdin=logs.log(*runs), expect=expect)


def ack_command(text):
    """The words of the command that CI printed, as a shell would pass them on."""
    return shlex.split(text[text.index("reef ack ticket2_") :].partition("\n")[0])[1:]


def tickets(project):
    listing = project.reef("findings", "--format=json", env={"CI": "1"}, expect=0)
    return [ack_command(finding["ackCommand"]) for finding in json.loads(listing.out)["findings"]]


def statuses(project):
    return [f["status"] for f in project.findings() if f["status"] != "resolved"]
