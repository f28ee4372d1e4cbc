import pytest

from reef_lsp.agents.workers.model.session import client_type
from reef_lsp.settings.workers import WorkerSettings


@pytest.mark.parametrize(
    ("given", "client"),
    [
        ({}, "ResponsesClient"),
        ({"base_url": "https://eu.api.openai.com/v1"}, "ResponsesClient"),
        ({"base_url": "https://api.openai.com.example.invalid/v1"}, "ChatClient"),
        ({"api": "chat"}, "ChatClient"),
    ],
)
def test_only_openais_own_service_gets_the_responses_api(given, client, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    assert client_type(WorkerSettings(provider="openai", **given)).__name__ == client
