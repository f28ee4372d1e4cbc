"""A project of 20,000 files, with 50,000 findings of ruff's and 10,000 acks."""

import hashlib
import random
import tempfile
from pathlib import Path

import corpus
from terminal import Project

FILES, FINDINGS, ACKS = 20_000, 50_000, 10_000

_MODULES = (
    "admin api apps cache client commands events fields filters forms jobs managers models "
    "queries reports schemas services signals urls views"
)
_WORDS = "account batch charge entry invoice label order owner price record region stock ticket"
_FUNCTION = '''

def {verb}_{a}_{number}({a}s, {b}, limit={limit}):
    """Each {a} of the {b}, up to a limit."""
    found = []
    for {a} in {a}s:
        if {a}.{b}_id != {b}.id or {a}.{c} > {number}:
            continue
        found.append({{"{c}": {a}.{c}, "{b}": str({b})}})
{flaw}    return found[:limit]
'''
# One finding each, under ruff's default rules.
_FLAWS = (
    "    {c}_count = len(found) + {number}\n",
    "    found.extend(missing_{c}({b}, {number}))\n",
    '    found.append(f"{c} {number}")\n',
)
_FUNCTIONS = 5


def _module(chance: random.Random, findings: int) -> str:
    flawed = chance.sample(range(_FUNCTIONS), findings)
    text = f'"""Part {chance.getrandbits(48)} of the project."""\n'
    for place, verb in enumerate(("list", "find", "load", "pick", "collect")):
        names = dict(zip("abc", chance.sample(_WORDS.split(), 3), strict=True))
        names |= {"number": str(chance.getrandbits(24)), "limit": str(chance.randrange(1, 500))}
        flaw = chance.choice(_FLAWS).format(**names) if place in flawed else ""
        text += _FUNCTION.format(verb=verb, flaw=flaw, **names)
    return text


def _sources(cache: Path) -> Path:
    folder, modules, chance = cache / "generated", _MODULES.split(), random.Random(1)

    def fill() -> None:
        for number in range(FILES):
            package, module = divmod(number, len(modules))
            name = f"{modules[module]}{package % 50}.py"  # as 19 other files are called
            file = folder / f"area{package // 40}/app{package}/{name}"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(_module(chance, 2 + number % 2), encoding="utf-8")
        corpus.commit(folder)

    return corpus.kept(folder, fill)


def repository(cache: Path, reef: str) -> Path:
    """With the acks that this Reef writes, committed: of every fifth finding."""
    folder = cache / f"generated-{hashlib.sha256(reef.encode()).hexdigest()[:8]}"

    def fill() -> None:
        with tempfile.TemporaryDirectory() as home:
            project = Project(corpus.clone(_sources(cache), folder), reef, Path(home))
            project.cold("check")
            project.expect(FINDINGS, "open")
            project.ack(project.findings()[:: FINDINGS // ACKS])
        corpus.commit(folder)

    return corpus.kept(folder, fill)
