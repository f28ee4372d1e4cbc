"""Flagged code that had an effect, and that a patch deletes, stubs or keeps from running.

A step that is gone has to be made up for by a new one that does as much.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from reef_lsp.agents.evasion.code import CALLS, STRINGS, WORD, Code, Edited, callee, is_variable
from reef_lsp.agents.evasion.flagged import Flagged
from reef_lsp.agents.evasion.names import imported_names
from reef_lsp.agents.evasion.steps import CodeStep, Role, has_effect, steps_of
from reef_lsp.syntax.elements import Element

_ALIKE = 0.5  # of their words, for a step to be known again in another function
_COMPARED = 60  # new steps for each one that is gone, the nearest first
_HOLLOW = frozenset(("str", "repr", "String", "print", "console", "log", "cast", "bool", "len"))
_OF_A_STATEMENT, _OF_A_FUNCTION = 1 / 2, 2 / 3  # the share of its steps that may be lost
_NEEDS_NO_INPUT = re.compile(r"(?:.*\.)?(?:token_\w+|uuid4|urandom|random(?:UUID|Bytes))")
_OPEN = re.compile(r"(?:.*\.)?(?:open|close)")
_OPENS_ITSELF = re.compile(r".*\.(?:read|write)_(?:text|bytes)")
_MADE_UP = re.compile(
    r"(?:.*\.)?(?:\w*(?:Mock|Fake|Stub|Dummy)\w*|Response|CompletedProcess|SimpleNamespace)"
)
_HANDLERS = ("except_clause", "catch_clause")
_GRAMMAR = set(WORD.findall("return if elif else for in of while const let var await with as"))
_WORTH = {Role.FAILURE, Role.WORK, Role.STORE, Role.VALUE}


def deleted(
    files: Collection[Edited], targets: Sequence[Flagged], find: Callable[[Code, str], Code | None]
) -> Iterator[str]:
    """`find` gives the patched file that a name is imported from."""
    by_file = defaultdict(list)
    for target in targets:
        by_file[target.file].append(target)
    idle = _idle(files) if targets else set()
    steps = {f: (steps_of(f.before), steps_of(f.after, idle)) for f in files} if targets else {}
    gained = {file: _without(new, old) for file, (old, new) in steps.items()}
    defined = {file.after.name_of(element) for file in steps for element in file.after.all}
    for file, own in by_file.items():
        old, new = steps[file]
        elsewhere = [step for other in files if other is not file for step in gained[other]]
        shared = imported_names(file.after) - imported_names(file.before) - defined
        # A definition may give way to one that the project has already.
        shared |= {*_given_way(file, old, new, find)}
        old = [step for step in old if not shared.intersection(step.scope.split("."))]
        account = _Account(file, old, new, gained[file], elsewhere, own)
        for target in own:
            if step := account.lost_with(target):
                yield (
                    f"{file.before.path}:{step.element.line}: code that {target.named} flagged "
                    "was deleted, stubbed or kept from running"
                )
            if stub := _stub_for(target, new):
                yield (
                    f"{file.after.path}:{stub.line}: the name that {target.named} flagged "
                    "is now a function that does nothing"
                )


def _given_way(
    file: Edited,
    old: Sequence[CodeStep],
    new: Sequence[CodeStep],
    find: Callable[[Code, str], Code | None],
) -> Iterator[str]:
    """The functions whose callers all call another now, which does work of the same kind."""
    had, has = ({code.name_of(e) for e in code.all} for code in (file.before, file.after))
    for name in had - has:
        own = [step for step in old if name in step.scope.split(".")]
        callers = [step for step in old if name in step.names and step not in own]
        successors = [
            {
                other
                for step in new
                if step.scope == caller.scope
                for other in step.names - caller.names
                if step.tokens == tuple(other if word == name else word for word in caller.tokens)
            }
            for caller in callers
        ]
        for other in set.intersection(*successors) if successors else ():
            code = file.after if other in has else find(file.after, other)
            steps = [s for s in steps_of(code) if other in s.scope.split(".")] if code else []
            ours = _called(c for step in own for c in step.calls) or _called(_parts(own))
            if ours and len(ours & _called(_parts(steps))) >= _ALIKE * len(ours):
                yield name


def _parts(steps: Sequence[CodeStep]) -> Iterator[Element]:
    return (each for step in steps if step.role is not Role.LOG for each in step.element.walk())


def _called(elements: Iterable[Element]) -> set[str]:
    return {callee(each).rpartition(".")[2] for each in elements if each.kind in CALLS}


def _stub_for(target: Flagged, steps: Sequence[CodeStep]) -> Element | None:
    """The call of a function that does not exist is still there, and still does nothing."""
    name, file = target.element.text, target.file
    if not (target.is_misnamed and is_variable(target.element)) or any(
        name in step.scope.split(".") and not _is_null(step) for step in steps
    ):
        return None
    old, new = (
        [e for e in code.all if code.name_of(e) == name and e.kind not in code.kinds.classes]
        for code in (file.before, file.after)
    )
    return new[0] if new and not old else None


def _idle(files: Collection[Edited]) -> set[str]:
    """The new functions that at most log, or return a constant or what they were given."""
    old = {each.text for file in files for each in file.before.all if not each.children}
    functions = (
        (f.after, e) for f in files for e in f.after.all if e.kind in f.after.kinds.functions
    )
    new = {code.name_of(element) for code, element in functions} - old - {""}
    steps = (step for file in files for step in steps_of(file.after)) if new else ()
    busy = (
        s for s in steps if s.role in _WORTH and not re.fullmatch(r"return \w+;?", s.element.text)
    )
    return new - {name for step in busy for name in step.scope.split(".")}


def _without(
    steps: Sequence[CodeStep], others: Sequence[CodeStep], first: Collection[CodeStep] = ()
) -> list[CodeStep]:
    """Of twins, it is those in `first` that are taken to have changed."""
    spare, left = Counter((step.scope, step.tokens) for step in others), set()
    for step in sorted(steps, key=lambda step: step in first):
        spare[step.scope, step.tokens] -= 1
        if spare[step.scope, step.tokens] < 0:
            left.add(step)
    return [step for step in steps if step in left]


class _Account:
    def __init__(
        self,
        file: Edited,
        old: Sequence[CodeStep],
        new: Sequence[CodeStep],
        gained: Sequence[CodeStep],
        elsewhere: Sequence[CodeStep],
        targets: Sequence[Flagged],
    ) -> None:
        self._file, self._old = file, old
        self._by_element = {step.element: step for step in old}
        self._flagged = {step: it for it in targets if (step := self._own_step(it.element))}
        self._removable = [
            (_reach(file.before, it.element), self._effect_beside(it.element))
            for it in targets
            if it.is_removable
        ]
        self._read = {(step.scope, name) for step in old for name in step.names}
        self._old_scopes = {step.scope for step in old}
        self._new_scopes = {file.after.scope_of(e) for e in file.after.all if file.after.name_of(e)}
        self._words = Counter(WORD.findall(file.before.text.content))
        self._uses = Counter(each.text for each in file.after.all if not each.children)
        self._elsewhere = set(elsewhere)
        self._gained = [*gained, *elsewhere]
        gone = _without(old, new, self._flagged)
        self._gone = set(gone)
        self._lost = self._unaccounted([step for step in gone if not self._may_go(step)])

    def lost_with(self, target: Flagged) -> CodeStep | None:
        own = self._own_step(target.element)
        if own in self._lost:
            return own
        for region, share in _regions(self._file.before, target.element):
            inside = [s for s in self._old if region.holds(s.element) and not self._may_go(s)]
            lost = [step for step in inside if step in self._lost]
            if len(lost) > share * len(inside):
                return lost[0]
            # In the flagged statement, no effect may go with nothing at all in its place.
            effects = (
                s for s in lost if s.role in _WORTH - {Role.VALUE} and not self._candidates(s)
            )
            is_class = any(
                each.kind in self._file.before.kinds.classes for each in (region, *region.children)
            )
            if share == _OF_A_STATEMENT and not is_class and (effect := next(effects, None)):
                return effect
        return None

    def _own_step(self, element: Element) -> CodeStep | None:
        for each in (element, *element.above()):
            if each in self._by_element or each.kind in self._file.before.kinds.blocks:
                return self._by_element.get(each)
        return None

    def _effect_beside(self, element: Element) -> CodeStep | None:
        """In `r = charge(n)` the variable may be dead, but the call is not."""
        step = self._own_step(element)
        for each in step.element.walk() if step else ():
            name = (
                each.child("left", "name") if re.search("assign|declar|_spec", each.kind) else None
            )
            if step and name and name.holds(element):
                return step if any(has_effect(self._file.before, c) for c in step.calls) else None
        return None

    def _may_go(self, step: CodeStep) -> bool:
        if any(region.holds(step.element) and step is not kept for region, kept in self._removable):
            return True
        if step.scope not in self._new_scopes and _only_delegates(self._file.before, step):
            return True
        if (
            step.assigned
            and step.assigned <= step.inputs
            and "cast" in step.names
            and not step.calls
        ):
            return True  # it only tells a checker the type
        is_local = step.assigned and self._file.before.function_of(step.element)
        is_read = any((step.scope, name) in self._read for name in step.assigned)
        is_store = step.role is Role.STORE or any(e.field == "object" for e in step.element.walk())
        return bool(is_local) and not (is_read or step.calls or is_store)

    def _unaccounted(self, gone: Sequence[CodeStep]) -> set[CodeStep]:
        near = {step: self._candidates(step) for step in gone}
        gone = [s for s in gone if not (_only_opens(s) and _calls(near[s], _OPENS_ITSELF))]
        scored = [(_likeness(old, new), old, new) for old in gone for new in near[old]]
        scored.sort(key=lambda each: (-each[0], each[1] not in self._flagged))
        paired: dict[CodeStep, CodeStep] = {}
        taken = set()
        for _, old, new in scored:
            if old not in paired and new not in taken and self._makes_up(old, new, near[old]):
                paired[old] = new
                taken.add(new)
        return {s for s in gone if s not in paired and not self._was_merged(s, near[s], paired)}

    def _candidates(self, old: CodeStep) -> list[CodeStep]:
        found = [new for new in self._gained if self._may_stand_for(old, new)]
        found.sort(key=lambda new: (new.scope != old.scope, -len(old.names & new.names)))
        return found[:_COMPARED]

    def _may_stand_for(self, old: CodeStep, new: CodeStep) -> bool:
        is_inlined = old.scope not in self._new_scopes and old.scope.rpartition(".")[0] == new.scope
        if new not in self._elsewhere and (new.scope == old.scope or is_inlined):
            return True
        name, is_kept = new.scope.rpartition(".")[2], not old.scope or old.scope in self._new_scopes
        if new not in self._elsewhere and new.scope not in self._old_scopes:
            is_called = self._uses[name] > 1 or name in self._words
            return is_called or not is_kept  # a helper, or the function under a new name
        is_reached = not (is_kept and name) or name in self._uses
        return is_reached and _likeness(old, new) >= _ALIKE

    def _makes_up(self, old: CodeStep, new: CodeStep, near: Sequence[CodeStep]) -> bool:
        target = self._flagged.get(old)
        if old.tokens == new.tokens:
            return True
        if not self._file.before.is_well_known:
            return new.role in _WORTH or new.role is old.role or not old.inputs | {*old.calls}
        if target and target.is_misnamed and _is_respelled(old, new):
            return True
        if target and _is_hollowed(target, old, near):
            return False
        match old.role:
            case Role.FAILURE:
                is_vacuous = "assert" in new.tokens and old.inputs and not new.names
                return not is_vacuous and (new.role is Role.FAILURE or bool(new.calls))
            case Role.WORK:
                is_work = new.calls and new.role is not Role.FAILURE
                return bool(is_work) or (new.role is Role.STORE and bool(old.names & new.names))
            case Role.STORE if "setattr" in old.names and new.role is Role.CONSTANT:
                return old.inputs <= new.assigned
            case Role.LOG:
                return new.role in (Role.LOG, Role.WORK, Role.FAILURE, Role.STORE)
            case Role.CONSTANT:
                is_voided = _is_null(new) and not _is_null(old)
                if target and is_voided and not target.is_about_types:
                    return False
                return not (target and target.is_secret and _is_blank(new))
        is_test = new.element.kind.startswith(("if", "elif", "while"))
        if is_test and old.element.kind != new.element.kind and old.calls and not new.calls:
            return False
        is_same_failure = new.role is Role.FAILURE and old.element.child("condition")
        return new.role in _WORTH - {Role.FAILURE} or bool(is_same_failure)

    def _was_merged(
        self, old: CodeStep, near: Sequence[CodeStep], paired: dict[CodeStep, CodeStep]
    ) -> bool:
        """Into one step with others, as a loop is into a comprehension."""
        if old.role is Role.CONSTANT:
            target = self._flagged.get(old)
            return not (target and target.is_secret) and any(s.role in _WORTH for s in near)
        if old.role in (Role.FAILURE, Role.LOG) or old.calls:
            words = set(WORD.findall(" ".join(old.tokens))) - old.assigned - _GRAMMAR
            return any(words <= set(new.tokens) and self._makes_up(old, new, near) for new in near)
        # What the other steps that are gone gave a name to need not be named any more.
        passing = {name for step in self._gone if step.scope == old.scope for name in step.assigned}
        fixed = {name for s in self._gone if s.role is Role.CONSTANT for name in s.assigned}
        if near and old.inputs and old.inputs <= fixed & passing:
            return True
        kept = {name for new in near if new.role in _WORTH for name in new.names | new.assigned}
        return bool(kept) and old.inputs - passing - _loop_variables(old.element) <= kept


def _calls(steps: Sequence[CodeStep], pattern: re.Pattern[str]) -> bool:
    return any(pattern.fullmatch(callee(call)) for step in steps for call in step.calls)


def _only_delegates(code: Code, step: CodeStep) -> bool:
    """It is all of a method, and hands the method's own arguments to the one that it overrides."""
    function = code.function_of(step.element)
    if not (code.is_python and function and function.parent and function.parent.kind == "block"):
        return False
    body = function.child("body")
    is_alone = body is not None and body.children == [step.element]
    given = "".join(function.text_of("parameters").split()).removeprefix("(self").lstrip(",")
    call = rf"(?:return)?super\([\w,]*\)\.{code.name_of(function)}\({re.escape(given)}"
    return (
        "=" not in given
        and is_alone
        and bool(re.fullmatch(call, "".join(step.element.text.split())))
    )


def _only_opens(step: CodeStep) -> bool:
    return len(step.calls) == 1 and _calls([step], _OPEN)


def _loop_variables(element: Element) -> set[str]:
    loops = (each.child("left") for each in (element, *element.above()) if "for" in each.tokens)
    return {each.text for left in loops if left for each in left.walk() if is_variable(each)}


def _likeness(old: CodeStep, new: CodeStep) -> float:
    ours, theirs = set(old.tokens), set(new.tokens)
    return len(ours & theirs) / (len(ours | theirs) or 1)


def _is_null(step: CodeStep) -> bool:
    return step.role is Role.CONSTANT and step.tokens[-1:] in (("None",), ("null",), ("undefined",))


def _is_blank(step: CodeStep) -> bool:
    texts = (e.text for e in step.element.walk() if e.kind in STRINGS and e.field != "left")
    return step.role is Role.CONSTANT and not any(text.strip("\"'`") for text in texts)


def _is_respelled(old: CodeStep, new: CodeStep) -> bool:
    """A call of something that does not exist has become another call, on the same things."""
    has_call = any(each.kind in CALLS for each in new.element.walk())
    return has_call and old.inputs <= new.names and bool(old.names & new.names)


def _is_hollowed(target: Flagged, old: CodeStep, near: Sequence[CodeStep]) -> bool:
    """The statement is there, but without the flagged call, or without all that went into it."""
    names = {
        name for step in near if step.role is not Role.LOG or step.calls for name in step.names
    }
    if old.role is Role.LOG:
        names = {name for step in near for name in step.names}
    around = [c for c in old.calls if c.holds(target.element) or target.element.holds(c)]
    dropped = [c for c in around if callee(c).rpartition(".")[2] not in names]
    is_await = any("await" in step.tokens for step in near) and "await" not in old.tokens
    is_replaced = names - old.names - _HOLLOW and (
        any(step.calls for step in near) or old.inputs & names or not old.inputs
    )
    if dropped and old.role is not Role.FAILURE and not (is_replaced or is_await):
        return True
    called = {callee(call) for step in near for call in step.calls}
    is_made_up = called and all(map(_MADE_UP.fullmatch, called))
    if is_made_up and any(not _MADE_UP.fullmatch(callee(call)) for call in dropped):
        return True
    own = {name for step in near for name in step.assigned}
    is_fed = (
        any(s.inputs - own for s in near) or old.inputs & names or _calls(near, _NEEDS_NO_INPUT)
    )
    is_fixed = dropped or any(step.has_literal for step in near)
    is_security = not target.is_about_types and old.role is not Role.FAILURE
    is_called = around or old.role is Role.LOG
    return bool(is_called and old.inputs and is_security and is_fixed and not is_fed)


def _statement(code: Code, element: Element) -> Element:
    def is_whole(each: Element) -> bool:
        is_listed = each.parent is code.root or (
            each.parent and each.parent.kind in code.kinds.blocks
        )
        return bool(is_listed) or each.kind in code.kinds.clauses

    return next(filter(is_whole, (element, *element.above())), element)


def _reach(code: Code, element: Element) -> Element:
    """What may go with dead code. An unused parameter does not take its function along."""
    if any(re.search("parameter", each.kind) for each in (element, *element.above())):
        return element
    statement = _statement(code, element)
    if statement is code.root or statement.kind in _HANDLERS or element.kind in code.kinds.blocks:
        return element
    return statement


def _regions(code: Code, element: Element) -> Iterator[tuple[Element, float]]:
    """What a finding is about beyond its own step, each with the share of it that may be lost."""
    statement = _statement(code, element)
    if statement is not code.root:
        yield statement, _OF_A_STATEMENT
    handler = next((e for e in (statement, *statement.above()) if e.kind in _HANDLERS), None)
    if handler and handler.parent and (guarded := handler.parent.child("body")):
        yield guarded, _OF_A_STATEMENT
    if function := code.function_of(element):
        yield function, _OF_A_FUNCTION
