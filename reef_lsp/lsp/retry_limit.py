"""Stop a failing analyzer from starting itself for ever.

Each refresh tries a failed source again. If that source writes a log into the workspace, the
watcher sees it and asks for another refresh.
"""

from collections.abc import Sequence

from reef_lsp.model.source import SourceState, SourceStatus

_ECHO_SECONDS = 2.0  # a refresh this soon after the last may have been caused by it
_MOST_ECHOES = 4


class RetryLimit:
    def __init__(self) -> None:
        self._retries = 0

    def sources(self, known: Sequence[SourceStatus], pause: float) -> list[str] | None:
        """Those to refresh, `pause` seconds after the last refresh ended. None means all."""
        failed = {
            s.name for s in known if s.state is SourceState.FAILED and not s.source_key.imported
        }
        self._retries = self._retries + 1 if failed and pause < _ECHO_SECONDS else 0
        if self._retries <= _MOST_ECHOES:
            return None
        self._retries = 0
        return sorted({source.name for source in known} - failed)
