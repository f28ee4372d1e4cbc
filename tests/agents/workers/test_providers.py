"""Each provider's protocol, through its real SDK."""

import sys

import pytest

from reef_lsp.agents.worker import Usage
from reef_lsp.agents.workers import model
from reef_lsp.model.errors import ReefError
from reef_lsp.system.process import Cancellation, Cancelled
from tests.agents.workers.bench import FIX, FIXED, FLAWED, KEY, model_settings
from tests.agents.workers.loopback import FINISH, HANG, Raw, Turn, calls

pytestmark = pytest.mark.parametrize("provider", ["anthropic", "openai", "openai responses"])
BUSY = Raw(429, {"error": {"message": "Slow down"}}, {"retry-after-ms": "1"})


def test_a_model_reads_edits_checks_and_finishes(bench, serve, provider):
    check = ("check_findings", "")
    server = serve(calls(("read_file", {"path": "a.py"}), check), calls(FIX, check), FINISH)
    effort = bench.work(model_settings(server, provider))
    assert (effort.summary, effort.failure) == ("All done", None)
    assert effort.usage == Usage(provider.split()[0], "m-1", 300, 30)
    assert bench.project.read("a.py") == FIXED
    read, before, edited, after = server.results
    assert read == "1\timport os\n2\t\n3\tprint(1)"
    assert ("F401" in before, edited, after) == (True, "Edited.", "Nothing is reported.")
    assert bench.decisions == ["allowed"] * 4
    first = server.requests[0]
    assert KEY in str(first["headers"])
    assert "a.py:1: ruff F401" in str(first["body"])


def test_a_rate_limit_is_waited_out_but_not_for_ever(bench, serve, provider):
    effort = bench.work(model_settings(serve(BUSY, BUSY, FINISH), provider))
    assert (effort.failure, effort.usage) == (None, Usage(provider.split()[0], "m-1", 100, 10))
    effort = bench.work(model_settings(serve(BUSY, BUSY, FINISH), provider, "retries = 1"))
    assert "HTTP 429" in effort.failure
    assert effort.usage == Usage("not available")


@pytest.mark.parametrize("cut", ["closed", "dropped", "error"])
def test_nothing_in_a_cut_stream_is_done(bench, serve, provider, cut):
    server = serve(calls(FIX, cut=cut), FINISH)
    effort = bench.work(model_settings(server, provider))
    assert (effort.failure, effort.usage.source) == (None, f"{provider.split()[0]} (partial)")
    assert bench.project.read("a.py") == FLAWED
    assert server.requests[0]["body"] == server.requests[1]["body"]


def test_a_server_that_is_not_the_provider_fails_the_work(bench, serve, provider):
    effort = bench.work(model_settings(serve(Raw(200, "<html>")), provider, "retries = 0"))
    assert "base-url" in effort.failure
    odd = Raw(200, 'event: message_start\ndata: {"type": "message_start", "choices": [1]}\n\n')
    if provider == "openai responses":
        odd = Raw(200, 'data: {"type": "response.completed", "response": 1}\n\n')
    assert "format" in bench.work(model_settings(serve(odd), provider)).failure


def test_malformed_arguments_are_told_to_the_model(bench, serve, provider):
    broken = ['{"path": "a.py", "con', "[1]", {"path": 7, "content": ""}, {"path": "a.py"}]
    server = serve(calls(*(("write_file", each) for each in broken), ("finish", {})), FINISH)
    assert bench.work(model_settings(server, provider)).summary == "All done"
    assert ["malformed" in result for result in server.results] == [True] * 4 + [False]
    assert bench.project.read("a.py") == FLAWED


def test_usage_that_was_not_reported_is_not_made_up(bench, serve, provider):
    effort = bench.work(model_settings(serve(calls(("finish", {}), usage=False)), provider))
    assert (effort.failure, effort.usage) == (None, Usage("not available", "m-1"))


def test_without_a_key_nothing_is_sent(bench, serve, provider, monkeypatch):
    monkeypatch.delenv("MODEL_ACCESS")
    server = serve(FINISH)
    effort = bench.work(model_settings(server, provider))
    assert (effort.usage, server.requests) == (Usage("pending key"), [])
    assert "MODEL_ACCESS is not set" in effort.failure


def test_a_server_that_wants_no_key_does_not_get_the_usual_one(bench, serve, provider, monkeypatch):
    monkeypatch.setenv(f"{provider.split()[0].upper()}_API_KEY", KEY)
    server = serve(FINISH)
    assert not bench.work(model_settings(server, provider).replace("MODEL_ACCESS", "")).failure
    assert KEY not in str(server.requests[0]["headers"])


def test_a_key_that_is_echoed_is_withheld(bench, serve, provider):
    bench.project.write("notes.txt", f"key = {KEY}\n")
    looks = [
        ("read_file", {"path": "notes.txt"}),
        ("search", {"text": "key ="}),
        ("run_command", {"command": "cat notes.txt"}),
        ("read_file", {"path": KEY}),
        ("write_file", {"path": "b.txt", "content": KEY}),
    ]
    refusal = Raw(401, {"error": {"message": f"Incorrect key {KEY}"}})
    server = serve(calls(*looks, text=f"It is {KEY}"), refusal)
    effort = bench.work(model_settings(server, provider))
    assert "Incorrect key [key withheld]" in effort.failure
    assert all("key = [key withheld]" in result for result in server.results[:3])
    assert KEY not in repr((effort, bench.events, server.results))
    assert not (bench.project.root / "b.txt").exists()


def test_a_redirect_is_not_followed(bench, serve, provider):
    other = serve(FINISH)
    server = serve(Raw(307, "", {"Location": f"{other.url}/v1/messages"}))
    assert "Redirects" in bench.work(model_settings(server, provider)).failure
    assert other.requests == []


def test_a_server_on_this_machine_is_not_reached_by_a_proxy(bench, serve, provider, monkeypatch):
    proxy = serve()
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    assert bench.work(model_settings(serve(FINISH), provider)).failure is None
    assert proxy.requests == []


def test_a_silent_server_ends_in_a_time_out_or_a_cancellation(bench, serve, provider):
    assert "timed out" in bench.work(model_settings(serve(HANG), provider, "timeout = 0.3")).failure
    cancellation = Cancellation()
    server = serve(lambda: cancellation.cancel() or HANG)
    with cancellation.applied(), pytest.raises(Cancelled):
        bench.work(model_settings(server, provider))


def test_a_plain_question(bench, serve, provider):
    server = serve(Turn(text="Three steps"))
    assert bench.worker(model_settings(server, provider)).complete("Plan it") == "Three steps"
    assert "tools" not in server.requests[0]["body"]


def test_a_call_that_was_cut_off_for_its_length_is_not_asked_for_again(bench, serve, provider):
    cut_off = calls(FIX, ("write_file", '{"path": "a.py", "con'), stop="length", thought="Half")
    server = serve(cut_off, FINISH)
    assert bench.work(model_settings(server, provider)).failure is None
    assert "smaller edits" in str(server.requests[1]["body"])
    assert "Half" not in str(server.requests[1]["body"])
    server = serve(*[cut_off] * 40)
    failure = bench.work(model_settings(server, provider)).failure
    assert "cut off at 8,192 tokens" in failure
    assert "`max-tokens` in [workers.w]" in failure
    assert (len(server.requests), bench.project.read("a.py")) == (2, FLAWED)


def test_a_refusal_or_a_full_context_window_ends_the_work_at_once(bench, serve, provider):
    said = {"anthropic": "prompt is too long: 9 > 8"}.get(provider, "maximum context length is 8")
    endings = [
        (calls(FIX, stop="refusal"), "refused the task: Not this"),
        (Raw(400, {"error": {"message": said}}), "context window"),
        *[(calls(FIX, stop="context"), "context window")] * (provider == "anthropic"),
    ]
    for answer, expected in endings:
        server = serve(answer, FINISH)
        assert expected in bench.work(model_settings(server, provider)).failure
        assert (len(server.requests), bench.project.read("a.py")) == (1, FLAWED)


def test_an_overload_that_lasts_is_named(bench, serve, provider):
    server = serve(calls(FIX, cut="error"))
    failure = bench.work(model_settings(server, provider, "retries = 0")).failure
    assert "Overloaded" in failure
    assert "base-url" not in failure


def test_the_reasoning_goes_back_with_its_signature(bench, serve, provider):
    server = serve(calls(FIX, thought="The import is unused"), FINISH)
    assert bench.work(model_settings(server, provider)).failure is None
    body = server.requests[1]["body"]
    assert "The import is unused" in str(body)
    assert "sealed" in str(body)
    assert ("cache_control" in body) == (provider == "anthropic")
    assert (body.get("store") is False) == (provider == "openai responses")


def test_a_missing_extra_is_named(bench, serve, provider, monkeypatch):
    extra = provider.split()[0]
    monkeypatch.setitem(sys.modules, extra, None)
    for name in [name for name in sys.modules if name.startswith(model.__name__)]:
        if name.endswith("_client"):
            monkeypatch.delitem(sys.modules, name)
    with pytest.raises(ReefError, match=f"`{extra}` extra"):
        bench.worker(model_settings(serve(), provider))
