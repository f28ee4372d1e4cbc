from reef_lsp.lsp.retry_limit import RetryLimit
from reef_lsp.model.run import SourceKey
from reef_lsp.model.source import SourceState, SourceStatus

FINE = SourceStatus(SourceKey("ruff"), SourceState.FRESH, "")
FAILED = SourceStatus(SourceKey("noisy"), SourceState.FAILED, "")


def test_a_failed_source_sits_out_after_several_refreshes_in_a_row():
    guard = RetryLimit()
    assert [guard.sources([FINE, FAILED], 0.1) for _ in range(6)] == [*[None] * 4, ["ruff"], None]


def test_nothing_sits_out_after_a_pause_or_without_a_failure():
    guard = RetryLimit()
    assert {guard.sources([FINE, FAILED], 5) for _ in range(9)} == {None}
    assert {guard.sources([FINE], 0.1) for _ in range(9)} == {None}
