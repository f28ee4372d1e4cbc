"""Keep the secrets of the environment and of the project out of whatever is recorded or sent on."""

import json
import os
import re
import threading
from collections.abc import Collection, Iterable, Mapping, Sequence
from urllib.parse import quote

from reef_lsp.agents import keys
from reef_lsp.agents.patch import Change
from reef_lsp.agents.spellings import spellings
from reef_lsp.engine.findings.secret_values import is_telling
from reef_lsp.settings.schema import Settings
from reef_lsp.settings.workers import WorkerSettings

MARK = "[key withheld]"
FLAGGED_MARK = "[secret withheld]"
_NAME = re.compile(
    r"SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|(?:^|_)(?:KEY|TOKEN|PASS|AUTH|PAT|DSN)(?:$|_)", re.I
)
_NOT_ITSELF = re.compile(
    r"_(?:FILE|PATH|DIR|SOCK|URL|USER|TYPE|MODE|ENABLED)$|^GIT_CONFIG_KEY", re.I
)
_REEFS_OWN = ("REEF_EVIDENCE_SECRET", "REEF_DAEMON_TOKEN")
_URL_PASSWORD = re.compile(r"://[^/@\s:]*:([^/@\s]+)@")
_SHORTEST = 6  # a shorter value turns up in other text by chance
_SHORTEST_KEY = 8  # local servers take a dummy such as "ollama"
_UNQUOTED = ("=%s\n", "=%s\r", ": %s\n", ": %s\r", ":%s@")  # in a .env file, YAML or a URL
_WORD = re.compile(r"[A-Za-z]{,15}")


class Secrets:
    """Cut a text after they are taken out of it, never before.

    A password such as `postgres` is also a word in code. It stays out of records, and only of them.
    """

    def __init__(
        self, settings: Settings | None = None, worker: WorkerSettings | None = None
    ) -> None:
        workers = [worker, *(settings.workers.values() if settings else ())]
        variables = {*_REEFS_OWN, *(each.key_variable for each in workers if each)}
        names: dict[str, str] = {}
        telling: set[str] = set()
        for name, value in os.environ.items():
            is_secret = name in variables or (_NAME.search(name) and not _NOT_ITSELF.search(name))
            parts = value.splitlines() if is_secret else _URL_PASSWORD.findall(value)
            for part in (each for each in map(str.strip, parts) if len(each) >= _SHORTEST):
                forms = (part, quote(os.fsencode(part), safe=""), json.dumps(part)[1:-1])
                names |= dict.fromkeys(forms, name)
                if not _WORD.fullmatch(part) or (name in variables and len(part) >= _SHORTEST_KEY):
                    telling.update(forms)
        self._names = dict(sorted(names.items(), key=lambda item: -len(item[0])))
        self._telling = [value for value in self._names if value in telling]
        self.longest = max(map(len, self._names), default=0)
        self._learning = threading.Lock()
        self._learned: set[str] = set()
        self._words = frozenset[str]()
        self._marks: dict[bytes, bytes] = {}  # by each way to write a secret, the longest first
        self._add({each: f"[{names[value]}]" for value in telling for each in spellings(value)})

    def learn(self, values: Iterable[str]) -> None:
        """Secrets of the project. One that is a mere word counts where it is written as a value."""
        marks: dict[bytes, str] = {}
        for value in {
            line.strip() for each in values for line in each.splitlines()
        } - self._learned:
            if is_telling(value):
                marks |= dict.fromkeys(spellings(value), FLAGGED_MARK)
            elif len(value) > 2 and re.search(r"\w", value):
                quoted = (q + value + q for q in ('"', "'", "`", '\\"'))
                marks |= {os.fsencode(e): e.replace(value, FLAGGED_MARK) for e in quoted}
                if len(value) >= _SHORTEST:
                    self._words |= {value}
                    marks |= {os.fsencode(e % value): e % FLAGGED_MARK for e in _UNQUOTED}
            self._learned.add(value)
        self._add(marks)

    def learn_keys(self, text: str, path: str) -> None:
        self.learn(key for _, key in keys.keys_in(text, path))

    def learn_from(self, changes: Sequence[Change]) -> None:
        for change in changes:
            for text in change.texts:
                self.learn_keys(text.content, change.path)

    def _add(self, marks: Mapping[bytes, str]) -> None:
        with self._learning:
            every = {each: os.fsencode(mark) for each, mark in marks.items()} | self._marks
            self._marks = dict(sorted(every.items(), key=lambda item: -len(item[0])))

    def spelled_in(self, data: bytes, *, is_json: bool = False) -> list[bytes]:
        """In JSON, bare quotes are the file's own, and not part of any text."""
        return [s for s in self._marks if s in data and not (is_json and s.startswith(b'"'))]

    def masked(
        self, data: bytes, but_for: Collection[bytes] = (), *, is_json: bool = False
    ) -> bytes:
        for each in self.spelled_in(data, is_json=is_json):
            data = data if each in but_for else data.replace(each, self._marks[each])
        return data

    def hidden(self, text: str) -> str:
        """For a record, which names the variable."""
        for value, name in self._names.items():
            text = text.replace(value, f"[{name}]")
        for _, key in keys.keys_in(text):
            text = text.replace(key, FLAGGED_MARK)
        data = text.encode(errors="surrogatepass")
        masked = self.masked(data)
        return text if masked == data else masked.decode(errors="replace")

    def without_words(self, text: str) -> str:
        """For what a person or a worker says, where a password stands with no quotes."""
        words = [FLAGGED_MARK, *(each for each in self._words if each in text)]
        return re.sub(rf"(?<!\w)(?:{'|'.join(map(re.escape, words))})(?!\w)", FLAGGED_MARK, text)

    def withheld(self, text: str) -> str:
        """For a model or a tool, and so also valid Unicode."""
        for value in self._telling:
            text = text.replace(value, MARK)
        return text.encode(errors="replace").decode()

    def withheld_in(self, value: object) -> object:
        if isinstance(value, str):
            return self.withheld(value)
        if isinstance(value, Mapping):
            return {self.withheld(key): self.withheld_in(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.withheld_in(each) for each in value]
        return value

    def are_in(self, text: str) -> bool:
        """Or the mark of one, which would overwrite the value that it stood for."""
        return any(value in text for value in (MARK, *self._telling))

    def gained(self, before: bytes, after: bytes) -> list[str]:
        """The names of those that only `after` holds."""
        values = ((os.fsencode(value), self._names[value]) for value in self._telling)
        return sorted({name for value, name in values if value in after and value not in before})
