"""All that is pushed to the editor, with what it pulls but cannot be asked to pull again."""

from collections.abc import Sequence
from typing import Any

from reef_lsp.wrap.documents import real_file
from reef_lsp.wrap.ends import PUBLISH, End
from reef_lsp.wrap.frames import Json


class Pushes:
    """Such a pulled list is pushed in full: in some editors a push replaces what was pulled."""

    def __init__(self, editor: End) -> None:
        self._editor = editor
        self._own: dict[object, Sequence[Any]] = {}  # what is shown of the server's last push
        self._unpulled: dict[object, dict[str, Sequence[Any]]] = {}  # by channel

    def completed(self, params: Json, shown: Sequence[Any]) -> Json:
        """The parameters of a push of the server's, as the editor is to get them."""
        key = _key(params["uri"])
        self._own.pop(key, None)
        if shown:
            self._own[key] = shown
        others = (each for own in self._unpulled.get(key, {}).values() for each in own)
        return params | {"diagnostics": [*shown, *others]}

    def send(self, params: Json, shown: Sequence[Any]) -> None:
        self._editor.notify(PUBLISH, self.completed(params, shown))

    def until_pulled(
        self, uri: str, channel: str, shown: Sequence[Any], before: Sequence[Any]
    ) -> None:
        """Push `shown`, from when it first has something that was not in `before`."""
        if channel in self._unpulled.get(_key(uri), ()) or any(d not in before for d in shown):
            self._unpulled.setdefault(_key(uri), {})[channel] = shown
            self._send_again(uri)

    def withdraw(self, uri: str, channel: str) -> None:
        """Before the answer to a pull, which takes its place."""
        if self._unpulled.get(_key(uri), {}).pop(channel, None):
            self._send_again(uri)

    def _send_again(self, uri: str) -> None:
        self.send({"uri": uri}, self._own.get(_key(uri), ()))


def _key(uri: str) -> object:
    return real_file(uri) or uri
