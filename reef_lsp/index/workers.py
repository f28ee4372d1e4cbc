"""Share the reading of many files with other processes. Each runs this module, and is no fork."""

import contextvars
import gc
import sys
from collections.abc import Generator, Sequence
from pathlib import Path

import msgspec

from reef_lsp.files.disk import stamp_of
from reef_lsp.files.listing import Listing
from reef_lsp.files.tree import FileTree
from reef_lsp.index import extracting
from reef_lsp.index.extract import has_facts
from reef_lsp.model.errors import ReefError
from reef_lsp.model.index.fact import Extracted
from reef_lsp.system import process
from reef_lsp.system.os_calls import cores, first_done

_BYTES_PER_PROCESS = 600_000  # fewer do not pay for its start
_MAX_PROCESSES = 8
_TIMEOUT = 3600


def extract_in_shares(
    tree: FileTree, paths: Sequence[str]
) -> Generator[list[Extracted], None, None]:
    """As `extract_all`. This process's share comes first, while the others are still at work."""
    own, *others = _shares(tree, paths)
    if not others:
        yield extracting.extract_all(tree, own)
        return
    from concurrent.futures import ThreadPoolExecutor  # slow to import, and often not needed

    cancellation = process.Cancellation()

    def ask(share: list[str]) -> list[Extracted]:
        with cancellation.applied():
            return _ask_worker(tree.root, share)

    with ThreadPoolExecutor(len(others)) as pool:
        try:
            asked = [pool.submit(contextvars.copy_context().run, ask, share) for share in others]
            yield extracting.extract_all(tree, own)
            for answer in asked:
                # A worker looks at the disk for itself, and may have seen another version.
                files = first_done([answer]).pop().result()
                yield [f for f in files if f.entry.digest == tree.digest(f.entry.path)]
        finally:
            cancellation.cancel()


def _shares(tree: FileTree, paths: Sequence[str]) -> list[list[str]]:
    """About equal in work. Only the first has buffers."""
    saved = (path for path in paths if not tree.is_buffer(path))
    sizes = {path: (stamp_of(tree.file(path)) or [0])[0] for path in saved}
    count = max(min(cores(), _MAX_PROCESSES, sum(sizes.values()) // _BYTES_PER_PROCESS), 1)
    ordered = sorted(sizes, key=lambda path: (has_facts(path), sizes[path]), reverse=True)
    shares = [sorted(ordered[number::count]) for number in range(count)]
    shares[0] += filter(tree.is_buffer, paths)
    return shares


def _ask_worker(root: Path, paths: list[str]) -> list[Extracted]:
    # With -P, no file of the project is imported in place of a module.
    command = [sys.executable, "-P", "-m", __name__, str(root)]
    done = process.run(command, cwd=root, timeout=_TIMEOUT, stdin=msgspec.msgpack.encode(paths))
    if done.code != 0:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ReefError(f"a process that read files for the index {done.ending}", last_words)
    return msgspec.msgpack.decode(done.stdout, type=list[Extracted])


if __name__ == "__main__":
    gc.set_threshold(200_000)
    _paths = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=list[str])
    _files = extracting.extract_all(FileTree(Path(sys.argv[1]), Listing(())), _paths)
    sys.stdout.buffer.write(msgspec.msgpack.encode(_files))
    gc.freeze()  # or Python would search all that is left for cycles on its way out
