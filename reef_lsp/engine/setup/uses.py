"""One way in which a project runs an analyzer, and how to read that from a command line."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from reef_lsp.analyzers.definition import shipped
from reef_lsp.settings.definition import Definition

# What may stand before a program, and leaves it its arguments and its folder.
_LAUNCHER = re.compile(
    r"(?:(?:\w+=\S*|env|cross-env|npx|bunx|uvx|pnpm|yarn|bun|npm|uv|poetry|pdm|pipenv|hatch|rye"
    r"|pixi|run|exec|(?:\S*/)?python[\d.]*|-m|--|--(?:frozen|locked|no-sync|no-install|active"
    r"|all-extras|all-groups|dev|yes|no)|--(?:group|extra)[ =]\S+) )*"
)
_SEPARATORS = ("&&", "||", ";", "&", "|")


@dataclass
class Use:
    source: str
    origin: str  # in a few words, such as "the hook x in .pre-commit-config.yaml"
    folder: str = ""
    args: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)  # the files and folders that it names
    fixes: bool = False
    version: str = ""
    packages: list[str] = field(default_factory=list)
    include_regex: list[str] = field(default_factory=list)
    exclude_regex: list[str] = field(default_factory=list)
    gets_files: bool = False  # as from pre-commit
    is_manual: bool = False
    place: tuple[int, int] | None = None  # of a hook: its repository's number, and its own there
    notes: list[str] = field(default_factory=list)


def runnable() -> dict[str, Definition]:
    return {name: it for name, it in shipped().items() if it.command}


def commands_in(script: str) -> Iterator[list[str]]:
    """Those that run in the script's own folder, as far as that can be told without a shell."""
    lexer = shlex.shlex(script, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return
    command: list[str] = []
    for word in [*words, ";"]:
        if word not in _SEPARATORS:
            command.append(word)
            continue
        if command[:1] == ["cd"]:
            return
        if command and not any(re.search(r"[$`]|^[<>()]", each) for each in command):
            yield command
        command = []


def use_in(command: Sequence[str], origin: str) -> Use | None:
    """None unless the command has an analyzer check something."""
    for at, word in enumerate(command):
        if not _LAUNCHER.fullmatch("".join(f"{each} " for each in command[:at])):
            continue
        for name, it in runnable().items():
            rest = list(command[at + 1 :])
            if word.rpartition("/")[2] not in filter(
                None, (*(it.command or ())[:1], it.other_program)
            ):
                continue
            if rest and rest[0] in it.usage.subcommands:
                return use_with(name, rest[1:], origin)
            is_other = rest and _is_among(rest[0], it.usage.other_subcommands)
            return None if is_other else use_with(name, rest, origin)
    return None


def use_with(source: str, words: Sequence[str], origin: str) -> Use:
    """Keeps the arguments that say what to find. Reef picks the output, and never fixes."""
    it, use = shipped()[source], Use(source, origin)
    usage, ahead = it.usage, [word for word in words if word != "--" or word in it.usage.flags]
    picks_files = it.scope == "project" and not it.pass_filenames
    while ahead:
        word = ahead.pop(0)
        option, has_value, _ = word.partition("=")
        is_followed = bool(ahead) and not ahead[0].startswith("-") and not has_value
        if not word.startswith("-") and not _is_among(word, usage.dropped_args):
            # A type checker is told what to check in its own way, which stays as it is.
            (use.args if picks_files and not it.needs_config else use.targets).append(word)
        elif option in usage.fix_args:
            use.fixes = True
        elif _is_among(f"{option}=", usage.dropped_args):
            del ahead[:is_followed]
        elif _is_among(option, usage.dropped_args) or word in (it.command or ()):
            if ahead[:1] in (["true"], ["false"]):
                del ahead[0]
        elif _is_among(option, it.refused_args):
            use.notes.append(f"Reef cannot pass on `{word}` from {origin}.")
        else:
            # After an unknown option, a word is its value. As a target, it would narrow the check.
            takes_value = is_followed and not _is_among(option, usage.flags)
            use.args += [word, ahead.pop(0)] if takes_value else [word]
    if picks_files:
        use.targets = []
    return use


def _is_among(option: str, known: Sequence[str]) -> bool:
    return any(
        fnmatchcase(option, each) for each in known if each.endswith("=") == option.endswith("=")
    )
