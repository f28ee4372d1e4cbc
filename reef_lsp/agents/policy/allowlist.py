"""Rule on a command: its program, each of its options and each of its paths."""

from collections.abc import Iterator, Sequence

from reef_lsp.agents.policy.action import NotAllowed
from reef_lsp.agents.policy.bounds import Bounds
from reef_lsp.agents.policy.programs import BUILT_IN, Program
from reef_lsp.settings.workers import AgentSettings


class Allowlist:
    def __init__(self, settings: AgentSettings, bounds: Bounds, sandbox: bool) -> None:
        self._bounds = bounds
        self._sandbox = sandbox
        own = [
            Program(it.command or (name,), frozenset(it.options), "paths" if it.paths else "none")
            for name, it in settings.allow.items()
        ]
        self._programs = (*own, *BUILT_IN)

    @property
    def usable(self) -> list[Program]:
        return [each for each in self._programs if self._sandbox or not each.needs_sandbox]

    def admitted(self, command: Sequence[str]) -> list[str]:
        """The command as it is to run. Raises NotAllowed."""
        if not command or any("\0" in word for word in command):
            raise NotAllowed("that is not a command")
        refusals = []
        for program in self._programs:
            if tuple(command[: len(program.words)]) == program.words:
                rest = command[len(program.words) :]
                try:
                    self._check(program, rest)
                except NotAllowed as refusal:
                    refusals.append(refusal)
                else:
                    return [*program.words, *program.added, *rest]
        is_known = any(program.words[0] == command[0] for program in self._programs)
        name = " ".join(command[: 2 if is_known else 1])
        raise refusals[0] if refusals else NotAllowed(f"`{name}` is not on the allowlist")

    def _check(self, program: Program, arguments: Sequence[str]) -> None:
        name = " ".join(program.words)
        if program.needs_sandbox and not self._sandbox:
            raise NotAllowed(f"`{name}` runs the project's code, so it needs the sandbox")
        operands = list(self._operands(program, arguments))
        if operands and program.operands == "none":
            raise NotAllowed(f"`{name}` may not be given `{operands[0]}`")
        for operand in operands:
            self._check_word(operand)
        if program.operands == "files to change" and not (
            operands and all(self._bounds.writable(each).is_file() for each in operands)
        ):
            raise NotAllowed(f"`{name}` must be given files, not folders")

    def _operands(self, program: Program, arguments: Sequence[str]) -> Iterator[str]:
        ahead = iter(arguments)
        for word in ahead:
            if word == "--":
                yield from ahead
            elif not word.startswith("-"):
                yield word
            elif not _are_flags(word, program):
                self._check_valued(program, word, ahead)

    def _check_valued(self, program: Program, word: str, ahead: Iterator[str]) -> None:
        option, equals, value = word.partition("=")
        if not word.startswith("--") and not {f"{option}=", f"{option}=PATH"} & program.options:
            option, equals, value = word[:2], "", word[2:]
        is_path = f"{option}=PATH" in program.options
        if not is_path and f"{option}=" not in program.options:
            name = " ".join(program.words)
            raise NotAllowed(f"the option `{word}` of `{name}` is not on the allowlist")
        if not (equals or value):
            # The program may not take this word for a value, so it must be harmless by itself.
            value = next(ahead, "-")
            self._check_word(value)
        if is_path:
            self._bounds.writable(value)

    def _check_word(self, word: str) -> None:
        if word.startswith(("-", "@")):
            raise NotAllowed(f"`{word}` stands where a path or a value must")
        self._bounds.readable(word)
        self._bounds.readable(word.partition("::")[0])  # a test runner's FILE::TEST


def _are_flags(word: str, program: Program) -> bool:
    letters = [f"-{letter}" for letter in word[1:]]
    return word in program.options or (bool(letters) and program.options.issuperset(letters))
