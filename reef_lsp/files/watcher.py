"""Notice that the workspace has changed on disk.

Events are only hints, since they get lost for new and moved folders. After each batch the watcher
surveys the files and compares. On Linux, folders are watched one by one: that keeps out of
ignored trees and links, and makes a lack of watches an error instead of a silence.
"""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import watchfiles
from msgspec import Struct

from reef_lsp.files import git
from reef_lsp.files.disk import Stamp, stamp_of
from reef_lsp.files.listing import NEVER_ENTERED, list_files
from reef_lsp.files.paths import REEF_FOLDER, to_os

_NEVER_WATCHED = NEVER_ENTERED - {REEF_FOLDER}
# One watch takes in a whole tree there. And Windows cannot rename a folder above a watched one.
_WATCHES_TREES = sys.platform in ("win32", "darwin")
_QUIET_MS = 50  # a batch ends after this long without an event
_LONGEST_BATCH_MS = 1500
_POLL_SECONDS = 1.0
_POLL_REST = 20  # times as long as a survey took, so that polling takes at most 5% of a core

_Events = set[tuple[watchfiles.Change, str]]


class _Survey(Struct, frozen=True):
    files: dict[str, int]  # the hash of each one's stamp, which takes far less room
    folders: frozenset[str]
    seconds: float


class Watcher:
    """Calls `on_change` from a thread of its own: once it is watching, then once per burst.

    A burst that is only about ack files needs no survey, and goes to `on_acks` if that is given.
    """

    def __init__(
        self,
        root: Path,
        on_change: Callable[[], None],
        on_warning: Callable[[str], None],
        on_acks: Callable[[], None] | None = None,
    ) -> None:
        self._on_acks = on_acks or on_change
        self._root = root
        self._on_change = on_change
        self._on_warning = on_warning
        self._stopped = threading.Event()
        self._known = _Survey({}, frozenset(), 0)
        self._rules: dict[Path, Stamp | None] = {}

    def start(self) -> None:
        threading.Thread(target=self._run, name="reef-watcher", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self) -> None:
        self._rules = dict.fromkeys(_rule_files(self._root))
        self._compare(changed=True)
        try:
            while not self._stopped.is_set():
                self._watch()
        except OSError as error:
            self._on_warning(
                f"Reef cannot watch {self._root} ({str(error).partition(' about [')[0]}), so it "
                "polls for changes, which is slower. On Linux, raise fs.inotify.max_user_watches."
            )
        while not self._stopped.wait(self._poll_interval):
            self._compare()

    def _watch(self) -> None:
        """Returns when the watches have to be set again."""
        folders = self._known.folders
        # watchfiles takes only UTF-8 names, so any other folder is polled.
        watchable = [folder for folder in folders if _is_utf8(folder)]
        polls = len(watchable) < len(folders) or not folders
        has_gap = True  # between the last survey and the moment the watches were set
        try:
            for events in self._batches(watchable):
                is_due = has_gap or polls or self._rules != self._rules_now()
                if events and not is_due and all(self._is_ack(path) for _, path in events):
                    self._on_acks()
                elif events or is_due:
                    # Stat data misses a second write within one tick of the clock.
                    self._compare(changed=any(path in self._known.files for _, path in events))
                has_gap = False
                if self._known.folders != folders or _replaces_any(events, folders):
                    return
        except (FileNotFoundError, PermissionError, RuntimeError):
            # A folder went before its watch was set, or an event's name was not UTF-8.
            self._stopped.wait(_POLL_SECONDS)
            self._compare()

    def _batches(self, folders: list[str]) -> Iterator[_Events]:
        batches = watchfiles.watch(
            *([self._root] if _WATCHES_TREES else folders),
            recursive=_WATCHES_TREES,
            watch_filter=None,
            step=_QUIET_MS,
            debounce=_LONGEST_BATCH_MS,
            rust_timeout=int(self._poll_interval * 1000),
            yield_on_timeout=True,
            stop_event=self._stopped,
            ignore_permission_denied=False,  # it would also swallow the lack of watches
            debug=False,
        )
        wanted = set(folders)
        for events in batches:
            yield {e for e in events if e[1] in wanted or os.path.dirname(e[1]) in wanted}

    def _compare(self, *, changed: bool = False) -> None:
        self._rules = self._rules_now()
        before, self._known = self._known, _survey(self._root)
        news = {file for file, _ in before.files.items() ^ self._known.files.items()}
        if (changed or news) and not self._stopped.is_set():
            (self._on_acks if not changed and all(map(self._is_ack, news)) else self._on_change)()

    def _is_ack(self, path: str) -> bool:
        is_there = os.path.dirname(path) == os.path.join(self._root, REEF_FOLDER, "acks")
        return is_there and not os.path.isdir(path)

    def _rules_now(self) -> dict[Path, Stamp | None]:
        return {file: stamp_of(file) for file in self._rules}

    @property
    def _poll_interval(self) -> float:
        return max(_POLL_SECONDS, self._known.seconds * _POLL_REST)


def _rule_files(root: Path) -> list[Path]:
    """What decides the listing from outside the watched folders. Each tick looks at them."""
    own = [word for name in ("info/exclude", "index", "config") for word in ("--git-path", name)]
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))
    try:
        names = os.fsdecode(git.ask(root, "rev-parse", *own) or b"").splitlines()
        users = git.line(root, "config", "--path", "core.excludesFile") or settings / "git/ignore"
    except git.Refusal:
        return []
    return [root / name for name in (*names, users)]


def _survey(root: Path) -> _Survey:
    started = time.thread_time()
    try:
        listing = list_files(root)
        files = [os.path.join(root, os.path.normpath(to_os(path))) for path in listing.paths]
        folders = set(_folders(str(root), files))
    except git.Refusal:  # each snapshot reports it; with no folder to watch, this polls
        return _Survey({}, frozenset(), 0)
    # Read and watched even where git ignores it.
    for folder, _, names in os.walk(root / REEF_FOLDER):
        folders.add(folder)
        files += (os.path.join(folder, name) for name in names)
    stamps = {file: hash(stamp_of(file)) for file in files}
    return _Survey(stamps, frozenset(folders), time.thread_time() - started)


def _folders(root: str, files: list[str]) -> Iterator[str]:
    """Those that hold listed files, and the empty ones in which such files may yet appear."""
    listed = {root}
    for file in files:
        while (file := os.path.dirname(file)) not in listed:
            listed.add(file)
    pending, doubtful = [root], list[str]()
    while pending:
        folder = pending.pop()
        with contextlib.suppress(OSError), os.scandir(folder) as scan:
            entries = list(scan)
            subfolders = [entry for entry in entries if entry.is_dir(follow_symlinks=False)]
            inner = [e.path for e in subfolders if e.path in listed or e.name not in _NEVER_WATCHED]
            yield folder
            if folder in listed or len(subfolders) == len(entries):
                pending += inner
            elif not any(entry.name == "pyvenv.cfg" for entry in entries):
                doubtful += inner  # none of its files is listed, so it is probably ignored
        if doubtful and not pending:
            pending, doubtful = _known_not_to_be_ignored(root, doubtful), []


def _known_not_to_be_ignored(root: str, folders: list[str]) -> list[str]:
    names = {os.fsencode(os.path.relpath(folder, root)): folder for folder in folders}
    ignored = git.ignored(Path(root), list(names))
    return [] if ignored is None else [names[name] for name in names.keys() - ignored]


def _replaces_any(events: _Events, folders: frozenset[str]) -> bool:
    """A watch goes with its folder, even if another of the same name takes its place."""
    return any(path in folders and change != watchfiles.Change.modified for change, path in events)


def _is_utf8(name: str) -> bool:
    return not any("\ud800" <= character <= "\udfff" for character in name)
