import pytest

from reef_lsp.settings import trust
from reef_lsp.settings.reading import parse

SETTINGS = """
[agents]
sandbox = true
[agents.allow.make]
options = ["-j="]
[workers.cli]
command = ["agent", "--yes"]
env = ["AGENT_KEY"]
[workers.local]
provider = "openai"
model = "small"
base-url = "http://127.0.0.1:8080/v1"
max-turns = 5
[workers.fixer]
url = "http://127.0.0.1:9000/mcp"
allow-tools = ["fix"]
"""


def terms(text):
    return trust.terms(parse(text.encode()))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("--yes", "--no"),
        ("AGENT_KEY", "OTHER_KEY"),
        ('"--yes"]\nenv = ["AGENT_KEY"]', """"--yes", 'env=["AGENT_KEY"]']"""),
        ("8080", "8081"),
        ("9000", "9001"),
        ("max-turns = 5", 'api-key-env = "OTHER_KEY"'),
        ("max-turns = 5", 'tools = ["fixer"]'),
        ("max-turns = 5", 'readable = ["~/notes"]'),
        ('["fix"]', '["fix", "deploy"]'),
        ('"-j="', '"-j=", "-f="'),
        ("sandbox = true", "sandbox = false"),
        ("sandbox = true", "sandbox = true\nallow-stdio = true"),
    ],
)
def test_a_change_to_what_workers_may_do_needs_trust_again(old, new):
    assert terms(SETTINGS.replace(old, new)) != terms(SETTINGS)


def test_a_limit_can_change_without_it():
    assert terms(SETTINGS.replace("max-turns = 5", "max-turns = 6")) == terms(SETTINGS)


def test_trust_shows_what_it_covers(project):
    project.settings(SETTINGS)
    out = project.reef("trust", expect=0).out
    for shown in ("agent --yes", "AGENT_KEY", ":8080/v1", "OPENAI_API_KEY", ":9000/mcp", "-j="):
        assert shown in out
