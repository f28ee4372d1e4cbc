"""Releases of packages, fetched at run time. None of their code is run."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))

from benchmarks.rules.corpus import fetch

# Each with a few of its releases, oldest first.
DEVELOPED_ON = {
    "pypi:requests==": "2.25.1 2.26.0 2.27.1 2.28.0 2.28.2 2.31.0 2.32.3",
    "pypi:click==": "8.0.0 8.0.4 8.1.0 8.1.4 8.1.7 8.1.8",
    "pypi:paramiko==": "2.11.0 2.12.0 3.0.0 3.2.0 3.4.0 3.5.0",
    "pypi:httpcore==": "0.16.3 0.17.3 0.18.0 1.0.2 1.0.7",
    "pypi:kombu==": "5.2.0 5.2.4 5.3.0 5.3.4 5.4.0 5.4.2",
    "pypi:joblib==": "1.1.0 1.2.0 1.3.2 1.4.2",
    "npm:axios@": "1.2.0 1.4.0 1.6.0 1.6.8 1.7.7",
    "npm:fastify@": "4.10.0 4.17.0 4.24.0 4.28.1",
}
HELD_OUT = {
    "pypi:werkzeug==": "2.2.0 2.2.3 2.3.0 2.3.7 3.0.0 3.0.4 3.1.3",
    "pypi:urllib3==": "2.0.2 2.0.7 2.1.0 2.2.1 2.2.3 2.3.0",
    "pypi:rich==": "13.0.0 13.3.5 13.5.2 13.7.1 13.9.4",
    "pypi:celery==": "5.3.0 5.3.4 5.3.6 5.4.0 5.5.0",
    "pypi:fsspec==": "2023.6.0 2023.10.0 2024.2.0 2024.6.1 2024.12.0",
    "pypi:traitlets==": "5.9.0 5.10.1 5.12.0 5.13.0 5.14.3",
    "npm:undici@": "5.22.0 5.28.4 6.6.0 6.19.8",
    "npm:mongoose@": "7.0.0 7.4.0 8.0.0 8.5.0",
    "npm:rxjs@": "7.0.0 7.4.0 7.5.7 7.8.1",
}
_CODE = (".py", ".js", ".ts")
_BUILT = {"dist", "bundles", "node_modules", "_vendor"}


def files_of(cache: Path, release: str) -> tuple[Path, dict[str, bytes]]:
    folder = fetch(cache, release)
    found = (file.relative_to(folder) for file in sorted(folder.rglob("*")) if file.is_file())
    own = (p for p in found if p.suffix in _CODE and not _BUILT & {*p.parts})
    files = {path.as_posix(): (folder / path).read_bytes() for path in own}
    return folder, {p: data for p, data in files.items() if not p.endswith((".d.ts", ".min.js"))}
