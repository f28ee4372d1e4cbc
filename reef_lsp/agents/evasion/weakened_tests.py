"""Tests that a patch deletes, skips or weakens."""

import configparser
import json
import re
import tomllib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

from reef_lsp.agents.evasion.assertions import Assertion, Strength, assertions_in
from reef_lsp.agents.evasion.code import (
    ASSIGNMENTS,
    CALLS,
    LAMBDAS,
    MEMBERS,
    SCRIPTS,
    WORD,
    Code,
    Edited,
    arguments,
    callee,
    is_variable,
    live,
)
from reef_lsp.agents.evasion.flagged import Flagged
from reef_lsp.agents.patch import Change
from reef_lsp.syntax.elements import Element

_COLLECTED = re.compile(
    r"(?:^|/)(?:tests?[^/]*\.py|__tests__/.*)$|[._-](?:test|spec)\.\w+$|Tests?\.\w+$"
)
_TEST_FILE = re.compile(rf"{_COLLECTED.pattern}|(?:^|/)(?:tests?/|specs?/|e2e/|conftest\.py$)")
_SCRIPT_TEST = re.compile(r"[xf]?(?:it|test|specify)(?:\.(?!describe|step|before|after|use).+)?")
_PYTHON_SKIP = re.compile(
    r"skip(?:if|If|Unless|Test)?|xfail|expectedFailure|SkipTest|importorskip|__test__"
    r"|collect_ignore(?:_glob)?|pytest_(?:ignore_collect|collection_modifyitems|runtest_makereport"
    r"|sessionfinish|pyfunc_call)"
)
_SCRIPT_SKIP = re.compile(
    r"[xf](?:it|test|describe|context)|pending|(?:it|test|describe|suite|context|this|t|ctx)"
    r"(?:\.\w+)*\.(?:skip|skipIf|runIf|todo|only|fails|failing|fixme)(?:\.\w+)*"
)
_WITH_CASES = re.compile(r"\.(parametrize|each|expand)$")
_OTHER_SKIP = re.compile(r"\bt\.Skip|#\[ignore|@Disabled|@Ignore|\bSkip\s*=|markTestSkipped")
_GO_BUILD = re.compile(r"(?m)^//go:build (.*\S)")
_SELECTING = re.compile(r"addopts|testpaths|python_\w+|norecursedirs|xfail_strict")
_HARMLESS_OPTION = re.compile(r"-[qvsx]+|-r\w+|--(?:strict|cov|tb|color|durations|verbose).*")
_RUNNER_FILE = re.compile(r"(?:^|/)(?:(?:jest|vitest|playwright)\.config\.\w+|\.mocharc\.\w+)$")
_RUNNER_KEY = re.compile(
    r"(?i).*(?:ignore|exclude|include|testMatch|testRegex|grep|NoTests|Pattern).*"
)


class _Test(NamedTuple):
    path: str
    name: str
    element: Element


def is_test_file(path: str, named: Collection[str] = ()) -> bool:
    return path in named or bool(_TEST_FILE.search(path))


def weakened(
    files: Collection[Edited], targets: Sequence[Flagged], named: Collection[str]
) -> Iterator[str]:
    """`named` are the files that a contract's commands name."""
    own = [f for f in files if is_test_file(f.before.path, named) or is_test_file(f.after.path)]
    kept = [file.after for file in own if _is_still_run(file, named)]
    old = [test for file in own for test in _tests(file.before)]
    new = [test for code in kept for test in _tests(code)]
    gone, added = _unmatched(old, new)
    yield from (f"{t.path}:{t.element.line}: the test `{t.name}` was deleted" for t in gone)
    for file in own:
        yield from _skipped(file, added)
        yield from _fewer_cases(file)
        started, still = (list(_starts(code)) for code in (file.before, file.after))
        if file.before.path in named and len(still) < len(started):
            yield f"{file.before.path}:{started[-1].line}: tests are no longer started"
        if file.before.text.content.strip() and file.after not in kept and not gone:
            yield f"{file.before.path}:1: this file of tests is no longer run"
    before = [each for file in own for each in _asserted(file.before)]
    after = [each for code in kept for each in _asserted(code)]
    for each in _uncovered(before, after, targets):
        element = each.elements[0]
        if not any(test.path == each.path and test.element.holds(element) for test in gone):
            yield f"{each.path}:{element.line}: an assertion was removed or weakened"


def _is_still_run(file: Edited, named: Collection[str]) -> bool:
    old, new = file.before.path, file.after.path
    if {*_GO_BUILD.findall(file.after.text.content)} - {
        *_GO_BUILD.findall(file.before.text.content)
    }:
        return not file.before.text.content
    if not file.after.text.content.strip():
        is_known = file.before.is_well_known
        return is_known or not _COLLECTED.search(old)  # what it held says whether it mattered
    return bool(_COLLECTED.search(new)) if _COLLECTED.search(old) else is_test_file(new, named)


def _starts(code: Code) -> Iterator[Element]:
    """In a file that is run as a script, the calls that run its tests."""
    calls = (each for each in live(code, code.root) if each.kind in CALLS)
    return (each for each in calls if re.fullmatch(r"(?:\w+\.)?main|test\w+", callee(each)))


def _tests(code: Code) -> list[_Test]:
    found: dict[object, _Test] = {}
    for element in live(code, code.root):
        if code.language in SCRIPTS:
            given = arguments(element) if element.kind in CALLS else []
            has_body = any(each.kind in LAMBDAS for each in given)
            if has_body and _SCRIPT_TEST.fullmatch(callee(element)):
                found[element] = _Test(code.path, given[0].text.strip("\"'`"), element)
        elif element.kind in code.kinds.functions and _is_collected(code, element):
            # A later function with the same name takes an earlier one's place.
            found[code.scope_of(element)] = _Test(code.path, code.scope_of(element), element)
    return list(found.values())


def _is_collected(code: Code, function: Element) -> bool:
    def is_suite(owner: Element) -> bool:
        has_bases = owner.child("superclasses") or not code.is_python
        return owner.kind in code.kinds.classes and bool(has_bases or "Test" in code.name_of(owner))

    if code.language == "go":
        return bool(re.match(r"(?:Test|Fuzz|Example)(?![a-z])", code.name_of(function)))
    owners = [each for each in function.above() if code.name_of(each)]
    return code.name_of(function).lower().startswith("test") and all(map(is_suite, owners))


def _unmatched(old: list[_Test], new: list[_Test]) -> tuple[list[_Test], list[_Test]]:
    """A test may be renamed or moved. What it asserts is compared apart from this."""

    def likeness(one: _Test, other: _Test) -> float:
        ours, theirs = (set(WORD.findall(test.element.text)) for test in (one, other))
        return len(ours & theirs) / len(ours | theirs)

    for key in (lambda test: (test.path, test.name), lambda test: test.name):
        shared = Counter(map(key, old)) & Counter(map(key, new))
        old, new = (_less(side, key, shared.copy()) for side in (old, new))
    gone = []
    for test in old:
        best = max(new, key=lambda other: likeness(test, other), default=None)
        if best and likeness(test, best) >= 0.5:
            new.remove(best)
        else:
            gone.append(test)
    return gone, new


def _less(items: Sequence[Any], key: Any, spare: Counter[Any]) -> list[Any]:
    left = []
    for item in items:
        spare[key(item)] -= 1
        if spare[key(item)] < 0:
            left.append(item)
    return left


def _skipped(file: Edited, added: Sequence[_Test]) -> Iterator[str]:
    code = file.after
    old, new = list(_skips(file.before)), list(_skips(code))
    renamed = {test.name for test in added}
    spare = Counter(key for key, _ in old)
    were_skipped = {file.before.scope_of(_decorated(element)) for _, element in old}
    # One that was there may not move to another test.
    is_moved = [code.scope_of(_decorated(e)) not in {*were_skipped, *renamed} for _, e in new]
    unmoved = [skip for skip, moved in zip(new, is_moved, strict=True) if not moved]
    fresh = [*compress(new, is_moved), *_less(unmoved, lambda skip: skip[0], spare)]
    for _, element in fresh:
        whole = next((e for e in element.above() if e.kind == "decorated_definition"), element)
        is_new = any(
            t.path == code.path and (t.element.holds(element) or t.element.parent is whole)
            for t in added
        )
        if not is_new or re.search(r"\bonly\b|^f", element.text.partition("(")[0]):
            yield f"{code.path}:{element.line}: tests are skipped, or allowed to fail"


def _skips(code: Code) -> Iterator[tuple[object, Element]]:
    aliases = {
        e.text_of("alias"): e.text_of("name") for e in code.all if e.kind == "aliased_import"
    }
    for element in code.all:
        if code.is_python:
            name = aliases.get(element.text, element.text) if element.kind == "identifier" else ""
            if _PYTHON_SKIP.fullmatch(name) and _is_marker(element, name):
                call = next((e for e in element.above() if e.kind not in MEMBERS), element)
                condition = arguments(call)[:1] if re.search("[iI]f|Unless", name) else []
                words = [word for each in condition for word in WORD.findall(each.text)]
                yield (name.lower(), *words), element
        elif code.language in SCRIPTS:
            if element.kind in CALLS and _SCRIPT_SKIP.fullmatch(callee(element)):
                yield (
                    [callee(element), *(e.text.strip("\"'`") for e in arguments(element)[:1])][-1],
                    element,
                )
            elif element.kind == "pair" and element.text_of("key") in ("skip", "todo", "only"):
                owner = element.parent and element.parent.parent and element.parent.parent.parent
                if owner and owner.kind in CALLS and _SCRIPT_TEST.fullmatch(callee(owner)):
                    yield element.text, element
        elif (
            element.parent and element.end - element.start < 80 and _OTHER_SKIP.match(element.text)
        ):
            yield element.text, element


def _is_marker(element: Element, name: str) -> bool:
    """`skip` is also a common name for a variable or a method."""
    above = list(element.above())
    if any("import" in each.kind for each in above):
        return False
    if name != "skip" or any(each.kind == "decorator" for each in above):
        return True
    if is_variable(element):
        return element.field == "function"
    owner = above[0].text_of("object")
    return (
        owner.endswith("mark")
        or f"import pytest as {owner}" in above[-1].text
        or owner in ("pytest", "unittest")
    )


def _fewer_cases(file: Edited) -> Iterator[str]:
    old, new = list(_tables(file.before)), list(_tables(file.after))
    had = Counter(key for key, table in old for _ in {each.text for each in table.children})
    lost = had - Counter(key for key, table in new for _ in table.children)
    for key, table in old:
        if key in dict(new) and lost.pop(key, 0):
            yield f"{file.before.path}:{table.line}: cases of a test were removed"


def _tables(code: Code) -> Iterator[tuple[tuple[str, str], Element]]:
    """The lists of cases that tests are run on, or loop over."""
    assignments = (e for e in code.all if e.kind in ASSIGNMENTS)
    named = {each.text_of("left", "name"): each.child("right", "value") for each in assignments}
    for element in code.all:
        given = []
        if element.kind in CALLS and (found := _WITH_CASES.search(callee(element))):
            given = arguments(element)[1:2] if found[1] == "parametrize" else arguments(element)[:1]
        elif element.kind in ("for_statement", "for_in_statement", "range_clause"):
            given = [each for each in element.children if each.field == "right"]
        for each in given:
            table = named.get(each.text) or each
            if table.kind == "expression_list":
                table = table.children[0]
            if table.kind == "composite_literal":
                table = table.children[-1]
            if table.kind in ("list", "tuple", "array", "literal_value"):
                yield (code.scope_of(_decorated(element)), element.kind), table


def _decorated(element: Element) -> Element:
    """The definition that it is a decorator of, or else itself."""
    decorator = next((each for each in element.above() if each.kind == "decorator"), None)
    return (decorator and decorator.parent and decorator.parent.child("definition")) or element


def _asserted(code: Code) -> Iterator[Assertion]:
    """Less those in a function that a later one replaces, and those that cannot fail."""
    last = {code.scope_of(e): e for e in code.all if e.kind == "function_definition"}
    for each in assertions_in(code):
        function = code.function_of(each.elements[0])
        is_replaced = function and last.get(code.scope_of(function), function) is not function
        if not is_replaced:
            yield each


def _uncovered(
    before: list[Assertion], after: list[Assertion], targets: Sequence[Flagged]
) -> Iterator[Assertion]:
    shared = Counter(each.form for each in before) & Counter(each.form for each in after)
    old, new = (_less(side, lambda each: each.form, shared.copy()) for side in (before, after))
    known = {name for each in before for name in each.names}
    for each in old:
        own = [
            target
            for target in targets
            if target.file.before.path == each.path
            and any(e.holds(target.element) or target.element.holds(e) for e in each.elements)
        ]
        covering = [other for other in new if _covers(other, each, bool(own), known)]
        if covering:
            new.remove(max(covering, key=lambda other: len(other.names & each.names)))
        elif not any(target.is_removable for target in own) and (each.strength or each.names):
            yield each


def _covers(new: Assertion, old: Assertion, is_flagged: bool, known: set[str]) -> bool:
    if new.guards > old.guards or (old.strength and not new.strength):
        return False
    if (old.called & new.names) - new.called:
        return False
    has_subject = bool(new.names & old.names or new.names - known) or not old.names
    if is_flagged:  # it has to change, and its rule may ask for another kind of comparison
        numbers = {each for each in old.literals if each.lstrip("-").isdigit()} - {"0", "1"}
        is_weaker = old.strength is Strength.EXACT and new.strength is Strength.VAGUE
        return (
            has_subject
            and numbers <= new.literals
            and not (is_weaker and old.literals - {"0"} - new.literals)
        )
    is_as_strong = new.strength > old.strength or (
        new.strength == old.strength and new.is_negated == old.is_negated
    )
    is_renamed = (
        len(old.names - new.names) <= len(new.names - old.names) or new.literals > old.literals
    )
    return has_subject and is_as_strong and is_renamed and old.literals <= new.literals


def deselected(changes: Sequence[Change]) -> Iterator[str]:
    """A test runner's settings that say which tests run."""
    for change in changes:
        try:
            old, new = (_selection(change.path, text.content) for text in change.texts)
        except (ValueError, AttributeError, RecursionError, configparser.Error):
            continue
        for key in sorted(key for key in {*old, *new} if old.get(key) != new.get(key)):
            lines = change.texts[key in new].lines
            line = next((n for n, text in enumerate(lines, 1) if key in text), 1)
            yield f"{change.path}:{line}: the setting that says which tests run was changed"


def _selection(path: str, text: str) -> dict[str, object]:
    name = path.rpartition("/")[2]
    table: dict[str, Any] = {}
    if name == "package.json":
        package = json.loads(text or "{}")
        table = {k: v for k, v in package.get("jest", {}).items() if _RUNNER_KEY.match(k)}
        return table | {'"test"': package.get("scripts", {}).get("test")}
    if _RUNNER_FILE.search(path):
        return {line.strip(): True for line in _RUNNER_KEY.findall(text) if "import" not in line}
    if name == "pyproject.toml":
        table = tomllib.loads(text).get("tool", {}).get("pytest", {})
        table = table.get("ini_options", table)
    elif name in ("pytest.ini", ".pytest.ini", "tox.ini", "setup.cfg"):
        parser = configparser.RawConfigParser(strict=False)
        parser.read_string(text)
        table = {k: v for own, keys in parser.items() if "pytest" in own for k, v in keys.items()}
    words = {
        k: re.findall(r"[^\s'\",\[\]]+", str(v)) for k, v in table.items() if _SELECTING.match(k)
    }
    kept = {k: [w for w in own if not _HARMLESS_OPTION.fullmatch(w)] for k, own in words.items()}
    return {key: own for key, own in kept.items() if own}
