"""pylint. Its definition reads the JSON, and this leaves out the folders that it ignores."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import PurePath

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.parsers import json
from reef_lsp.analyzers.process_output import unreadable


def prepare(job: Job, paths: Sequence[str]) -> None:
    """It holds its `ignore` settings against a file that it is given, but not its folders."""
    if not job.packages.mentions(r"ignore(?:[-_]patterns|[-_]paths)?[\"']?\s*[=:]", job.folder):
        return
    done = job.call([*job.args, "--generate-toml-config"], ok=(0,))
    said = done.stdout.decode(errors="replace")
    try:
        # Not all that it prints is valid TOML.
        own = tomllib.loads("\n".join(re.findall(r"(?m)^ignore(?:-pat\w+)? = .*", said)))
        names, places = (
            [re.compile(each) for each in own.get(key, ())]
            for key in ("ignore-patterns", "ignore-paths")
        )
    except (ValueError, re.error) as error:
        raise unreadable(done, f"its `ignore` settings cannot be read ({error})") from error
    names += [re.compile(f"{re.escape(name)}$") for name in own.get("ignore", ())]
    for path in paths:
        file = PurePath(job.argument(path))
        for part in (file, *file.parents[:-1]):
            if any(n.match(part.name) for n in names) or any(p.match(str(part)) for p in places):
                job.excluded(path)


def check(job: Job, paths: Sequence[str]) -> None:
    if paths:
        json.check(job, paths)
