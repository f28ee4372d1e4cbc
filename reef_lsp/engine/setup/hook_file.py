"""Put Reef's hooks into `.pre-commit-config.yaml`, and leave every other line as it is."""

import copy
import textwrap
from collections.abc import Collection
from typing import Any

import yaml

from reef_lsp.engine.setup.pre_commit import FILE
from reef_lsp.model.errors import ReefError

# They are local hooks, since Reef cannot know which repository it was installed from.
CHECK_HOOK = """\
- repo: local
  hooks:
    - id: reef
      name: reef
      entry: reef check --staged-acks
      language: system
      pass_filenames: false
      always_run: true
"""
FIX_HOOK = """\
- repo: local
  hooks:
    - id: reef-fix
      name: reef fix
      entry: reef fix
      language: system
      types: [text]
      require_serial: true
"""


def with_check_hook(text: str) -> str:
    """It comes last, after the hooks that change files."""
    lines, wanted = _lines(text), yaml.safe_load(text)
    repos = _list_under(yaml.compose("".join(lines)), "repos")
    if repos.value:
        lines.insert(_end(repos, lines), _indented(CHECK_HOOK, repos, lines))
    wanted["repos"] += yaml.safe_load(CHECK_HOOK)
    return _confirmed(lines, wanted, CHECK_HOOK)


def with_fix_hook(text: str, places: Collection[tuple[int, int]], *, is_there: bool) -> str:
    """In place of the hooks at `places`, and so before a formatter that followed them."""
    lines, wanted = _lines(text), yaml.safe_load(text)
    repos = _list_under(yaml.compose("".join(lines)), "repos")
    first = min(places)[0]
    added = "" if is_there else _indented(FIX_HOOK, repos, lines)
    for number, own_number in sorted(places, reverse=True):
        repo = wanted["repos"][number] = copy.deepcopy(wanted["repos"][number])
        del repo["hooks"][own_number]
        node = repos.value[number]
        node = _list_under(node, "hooks").value[own_number] if repo["hooks"] else node
        for at in range(node.start_mark.line, _end(node, lines)):
            lines[at] = lines[at] if _is_comment(lines[at]) else ""
    at = repos.value[first].start_mark.line
    lines[at] = added + lines[at]
    wanted["repos"][first:first] = yaml.safe_load(added) or []
    wanted["repos"] = [repo for repo in wanted["repos"] if repo.get("hooks") != []]
    return _confirmed(lines, wanted, FIX_HOOK)


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")]


def _list_under(mapping: Any, key: str) -> Any:
    for name, value in mapping.value:
        if name.value == key:
            return value
    raise ReefError(f"{FILE} has no plain list of `{key}`", "Add Reef's hook by hand.")


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _end(node: Any, lines: list[str]) -> int:
    """The line after a node. Comments before the next one belong to that."""
    end: int = min(node.end_mark.line + bool(node.flow_style), len(lines))
    while not lines[end - 1].strip() or _is_comment(lines[end - 1]):
        end -= 1
    return end


def _indented(entry: str, repos: Any, lines: list[str]) -> str:
    line = lines[repos.value[0].start_mark.line]
    return textwrap.indent(entry, " " * (len(line) - len(line.lstrip())))


def _confirmed(lines: list[str], wanted: object, entry: str) -> str:
    """Anchors and flow style can make lines mean something else, so the result is read back."""
    text = "".join(lines)
    try:
        if yaml.safe_load(text) == wanted:
            return text
    except yaml.YAMLError:
        pass
    by_hand = yaml.safe_dump(yaml.safe_load(entry)[0], default_flow_style=True, sort_keys=False)
    raise ReefError(
        f"{FILE} is laid out in a way that Reef cannot edit safely",
        f"Add this to `repos` by hand: {' '.join(by_hand.split())}",
    )
