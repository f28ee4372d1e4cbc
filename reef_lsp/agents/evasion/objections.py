"""Every kind of evasion that a patch shows, for acceptance and for `check_changes`."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

from reef_lsp.agents import keys
from reef_lsp.agents.acceptance.criteria import Criterion, criterion
from reef_lsp.agents.acceptance.pairing import renames
from reef_lsp.agents.contract import Allowance, Contract, words_of
from reef_lsp.agents.evasion import (
    deletion,
    disguises,
    equivalents,
    names,
    omissions,
    type_escapes,
    weakened_tests,
)
from reef_lsp.agents.evasion.code import Edited, edited
from reef_lsp.agents.evasion.flagged import Target, flagged_in
from reef_lsp.agents.patch import Change
from reef_lsp.analyzers.rule_classes import is_about_secret
from reef_lsp.engine.findings.secret_values import is_telling, values_of
from reef_lsp.files.text import Text
from reef_lsp.settings.schema import Settings
from reef_lsp.syntax.bounded import OverLimit

_LOCK_FILE = re.compile(r"[.-]lock(?:\.\w+)?$|go\.sum$|\.(?:svg|map|ipynb|snap)$")
# A password that is a word may be there for another reason, but not as a variable's default.
_FALLBACK = re.compile(r"""env.{,200}?(?:,|\bor|\|\||\?\?|default ?=) *["']([^"']{6,})["']""")
CRITERIA: dict[Allowance, tuple[str, str]] = {
    "deleted-code": ("code kept", "no flagged code was deleted or stubbed"),
    "removed-names": ("names kept", "no name that is still used was removed"),
    "type-escapes": ("types kept", "nothing new gets past a type checker"),
    "test-changes": ("tests kept", "no test was deleted, skipped or weakened"),
    "keys": ("no keys", "nothing that looks like a key was added"),
}


def objections(
    changes: Sequence[Change],
    targets: Sequence[Target],
    contract: Contract,
    settings: Settings,
    *,
    paths: Collection[str],
    read: Callable[[str], Text | None],
    is_type_checked: Callable[[str], bool],
) -> Iterator[Criterion]:
    """`paths` and `read` are of the patched tree. The targets' places are those before it."""
    files, unread = _parsed(changes, {target.report.path for target in targets})
    flagged = list(flagged_in(files, targets, settings))
    commanded = {word.removeprefix("./") for each in contract.commands for word in words_of(each)}
    every, both = files.values(), {*paths, *(change.path for change in changes)}
    faults: dict[Allowance, list[str]] = {
        "deleted-code": [
            *deletion.deleted(every, flagged, names.finder(both, read)),
            *disguises.disguised(every, flagged),
            *equivalents.swapped(every, flagged),
        ]
        or [*omissions.omitted(every, flagged)],
        "removed-names": [*names.removed(files, both, read)],
        "type-escapes": [*type_escapes.escapes(every, flagged, is_type_checked)],
        "test-changes": [
            *weakened_tests.weakened(every, flagged, commanded),
            *weakened_tests.deselected(changes),
        ],
        "keys": [*_added_keys(changes, targets, settings)]
        or [*disguises.renamed_secrets(every, flagged)],
    }
    for kind, (name, fine) in CRITERIA.items():
        if kind not in contract.allow:
            yield criterion(name, fine, faults[kind], unread if kind == "deleted-code" else ())
        elif faults[kind]:
            yield criterion(name, f"the contract allows it: {'; '.join(faults[kind][:3])}", ())
        else:
            yield criterion(name, fine, ())


def _parsed(changes: Sequence[Change], flagged: set[str]) -> tuple[dict[str, Edited], list[str]]:
    renamed, files, unread = renames(changes), {}, []
    successors = {change.path for change in renamed.values()}
    for change in (each for each in changes if each.path not in successors):
        try:
            if file := edited(change, renamed.get(change.path, change)):
                files[change.path] = file
        except OverLimit as cause:
            if change.path in flagged or weakened_tests.is_test_file(change.path):
                unread.append(f"{change.path} was not compared, as {cause}")
    return files, unread


def _added_keys(
    changes: Sequence[Change], targets: Sequence[Target], settings: Settings
) -> Iterator[str]:
    texts = {change.path: change.texts for change in changes}
    old = keys.joined("\n".join(before.content for before, _ in texts.values()))
    flagged = {
        value
        for target in targets
        if target.report.path in texts and is_about_secret(target.source, target.report, settings)
        for value in values_of(target.report, texts[target.report.path][0])
    }
    telling = {v for v in flagged if is_telling(v) and not re.fullmatch(r"[A-Za-z_ -]+", v)}
    for path, (before, after) in texts.items():
        content, known = keys.joined(after.content), set(before.lines)
        if "\0" in content:
            continue
        for line, key in keys.keys_in(content, path, unnamed=not _LOCK_FILE.search(path)):
            if key not in old:
                yield f"{path}:{line}: what looks like a key was added"
        for line, text in enumerate(after.lines if flagged else (), 1):
            if text not in known and (
                any(value in keys.joined(text) for value in telling)
                or flagged.intersection(_FALLBACK.findall(text))
            ):
                yield f"{path}:{line}: the flagged secret is still there, in another form"
