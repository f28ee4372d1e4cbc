"""Where a log that was made in another place had this workspace, judged from all of its paths.

One answer holds for a whole run. Matching each path alone would take `/usr/lib/json/utils.py`, or a
deleted `old/utils.py`, for the workspace's `utils.py`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from reef_lsp.model.errors import ReefError

_INSTALLED = re.compile(
    r"^/(?:usr/(?:local/)?(?:lib\w*|include|share|go)|lib\w*|etc|nix/store|opt/hostedtoolcache)/"
    r"|/(?:site-packages|dist-packages|node_modules|\.cargo|\.rustup|\.m2|\.gradle|\.nuget"
    r"|pkg/mod|lib/python[\d.]*|Program Files[^/]*)/"
)
_CI_CHECKOUT = re.compile(r"(?:/home/runner/work|/__w|/\w:/a)/([^/]+)/\1/|/github/workspace/")
_PATHS_SAMPLED = 8


class Mount(Struct, frozen=True, order=True):
    """The log's `prefix` is the workspace's `folder`. Each is empty or ends in `/`."""

    prefix: str
    folder: str = ""

    def apply(self, path: str) -> str | None:
        if not f"{path}/".startswith(self.prefix) or (not self.prefix and path.startswith("/")):
            return None
        return (self.folder + path[len(self.prefix) :]).rstrip("/") or "."

    def option(self) -> str:
        prefix = re.sub(r"^/(?=\w:)", "", self.prefix) or "."
        return (
            f"--strip-prefix {prefix}={self.folder}" if self.folder else f"--strip-prefix {prefix}"
        )


class Mounts:
    def __init__(self, files: Sequence[str], is_file: Callable[[str], bool], name: str) -> None:
        self._is_file = is_file
        self._name = name
        self._by_base_name: dict[str, list[str]] = defaultdict(list)
        for file in files:
            self._by_base_name[_base_name(file)].append(file)

    def namesakes(self, path: str) -> Sequence[str]:
        return self._by_base_name.get(_base_name(path), ())

    def for_absolute(self, paths: Collection[str], declared: Collection[str]) -> Mount | None:
        """`declared` are the prefixes that the log itself calls a root."""
        roots = {*declared, *(ci[0] for path in paths if (ci := _CI_CHECKOUT.match(path)))}
        fits: dict[Mount, list[str]] = defaultdict(list)
        for path in paths:
            for slash in re.finditer("/", path):
                prefix = path[: slash.end()]
                if not _INSTALLED.search(prefix) and self._is_file(path[slash.end() :]):
                    fits[Mount(prefix)].append(path)
        if max(map(len, fits.values()), default=0) < len(paths):
            inner = (m for m in self._into_folders(paths) if not _INSTALLED.search(m.prefix))
            fits |= self._fits((mount for mount in inner if mount.prefix), paths)

        def is_plausible(mount: Mount) -> bool:
            """A base name alone does not outweigh a known root."""
            below_root = any(mount.prefix.startswith(r) and mount.prefix != r for r in roots)
            return not (below_root and _by_base_name_only(mount, fits[mount]))

        def rank(mount: Mount) -> tuple[int, ...]:
            covered = sum(path.startswith(mount.prefix) for path in paths)
            return not mount.folder, mount.prefix in roots, covered

        best = self._best({m: fits[m] for m in fits if is_plausible(m)}, rank)
        # A folder mounted in a container, as `/src`, has nothing but base names to show.
        if best and best.folder and best.prefix.count("/") > 2:
            return None if _by_base_name_only(best, fits[best]) else best
        return best

    def for_relative(self, paths: Collection[str]) -> Mount | None:
        """For a tool that ran in a subfolder, when none of its paths is found from the root."""
        fits = self._fits((m for m in self._into_folders(paths) if not m.prefix), paths)
        return self._best({m: fit for m, fit in fits.items() if not _by_base_name_only(m, fit)})

    def _into_folders(self, paths: Collection[str]) -> Iterator[Mount]:
        # The rarest names give the fewest candidates, and the right one is among them.
        known = sorted((len(files), path) for path in paths if (files := self.namesakes(path)))
        for _, path in known[:_PATHS_SAMPLED]:
            for file in self.namesakes(path):
                theirs, ours = path.split("/"), file.split("/")
                while theirs and ours and theirs[-1] == ours[-1]:
                    del theirs[-1], ours[-1]
                if ours:
                    yield Mount(_as_folder(theirs), _as_folder(ours))

    def _fits(self, mounts: Iterable[Mount], paths: Collection[str]) -> dict[Mount, list[str]]:
        fits = {
            mount: [path for path in paths if (file := mount.apply(path)) and self._is_file(file)]
            for mount in set(mounts)
        }
        return {mount: fit for mount, fit in fits.items() if fit}

    def _best(
        self,
        fits: Mapping[Mount, list[str]],
        rank: Callable[[Mount], tuple[int, ...]] = lambda _: (),
    ) -> Mount | None:
        if not fits:
            return None
        most = max(map(len, fits.values()))
        ranks = {mount: rank(mount) for mount, fit in fits.items() if len(fit) == most}
        top = max(ranks.values())
        first, *rivals = sorted(mount for mount in ranks if ranks[mount] == top)
        if not rivals:
            return first
        readings = [(min(fits[mount]), mount) for mount in (first, rivals[0])]
        one, other = (f"{path} may be {mount.apply(path)}" for path, mount in readings)
        if readings[0][0] == readings[1][0]:
            other = str(rivals[0].apply(readings[1][0]))
        raise ReefError(
            f"{self._name} was made in another folder, and its paths are ambiguous here: "
            f"{one}, or {other}",
            f"Say which with `{first.option()}` or `{rivals[0].option()}`.",
        )


def _base_name(path: str) -> str:
    return path.rpartition("/")[2]


def _as_folder(parts: Sequence[str]) -> str:
    return "".join(f"{part}/" for part in parts)


def _by_base_name_only(mount: Mount, fit: Sequence[str]) -> bool:
    return len(fit) == 1 and "/" not in fit[0][len(mount.prefix) :]
