"""What a call's name says of it, for the calls whose code Reef cannot read.

A name that is on no list leaves Reef in doubt, and then the call is watched.
"""

import builtins
import re
from functools import lru_cache

from reef_lsp.anchors.flow.effects.facts import SELF, Access, Invocation, is_name
from reef_lsp.syntax.language import kinds

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

_GUARD = re.compile(
    r"""requires?|required|ensure|assert|verify|validate|check|guard|enforce|must|demand|deny
    |forbid|reject|abort|die|exit|quit|panic|fatal[fl]?n?|fail|raise|throw|bail|halt|authori[sz]e
    |authenticate|auth|permissions?|permit|restrict|protect|saniti[sz]e|before
    |authori[sz]ed|authenticated|admin|superuser""",
    re.VERBOSE,
)
_ACCESS = kinds(
    """user staff owner role roles login logged anonymous jwt csrf session allowed trusted remote
    local localhost debug dev development production env enabled disabled"""
)
_CHANGING = kinds(
    """add append appendleft assign clear copy define del delete discard emplace extend extendleft
    fill heappush insert insort load merge pop popitem populate prepend push put putenv read
    readinto register remove reverse set setattr setdefault setenv shift shuffle sort splice store
    unmarshal unshift update use write writelines concat scan decode parse
    strcpy strncpy strcat strncat memcpy memmove sprintf snprintf fgets gets scanf sscanf fscanf
    fread recv getline emit enqueue publish"""
)
_FILLING = kinds("append extend insert add push unshift update setdefault sort reverse")
_STORING = kinds("add append discard emit enqueue publish push put register remove set use write")
_ASKING = kinds("get is has to as can len count find index contains starts ends")
_READ_ONLY = kinds(
    """str repr int float bool bytes list tuple set frozenset dict sorted reversed enumerate zip
    range min max sum any all abs type id hash isinstance issubclass hasattr getattr callable iter
    format join split rsplit splitlines strip lstrip rstrip lower upper title startswith endswith
    partition rpartition encode quote dumps keys values items entries exists basename dirname
    String Number Boolean parseInt stringify includes slice substring trim test match search
    Sprintf Errorf Join equals length size strlen strcmp"""
)
_PRINTING = kinds(
    "print pprint println printf eprintln Print Println Printf puts echo WriteLine pass"
)
_LEVELS = kinds("log debug trace info warn warning error exception critical print")
_LOGGERS = kinds("log logger logging console warnings slog")
# Methods of strings, lists and tables: a class of the same file is no likely receiver.
_BUILT_IN = _READ_ONLY | kinds("get append extend update add pop push replace decode copy map")

# They give back a part of their receiver or their arguments, and no copy.
SHARING = kinds(
    """get setdefault values items entries find first last at pop next iter enumerate zip reversed
    sorted list tuple filter cast freeze getattr as_mut get_mut iter_mut borrow_mut unwrap"""
)
# They leave a function a function, or take one from a table.
INVOKING = kinds("call apply bind new get delay apply_async")
TYPE_TESTS = kinds("isinstance issubclass type super id hasattr")
ITERATING = kinds("forEach each map flatMap filter reduce some every each_with_index")
CONSTRUCTORS = kinds("__init__ __new__ __post_init__ constructor initialize __construct")
# What the language calls when an object is used as a value.
CONVERSIONS = kinds(
    """__str__ __repr__ __format__ __fspath__ __bytes__ __bool__ __enter__ __aenter__ __iter__
    __next__ __getitem__ __contains__ __call__ __add__ __radd__ __mod__ __truediv__ __get__
    toString valueOf toJSON ToString to_s __toString"""
)
ALL_VARIABLES = kinds("locals globals vars get_defined_vars binding")
READING_NAMES = kinds("locals vars eval exec f_locals")  # they reach variables by their names


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def sounds_like_guard(name: str) -> bool:
    return any(_GUARD.fullmatch(word) for word in _words(name))


def sounds_like_access(name: str) -> bool:
    """A test of it may decide who can go on, or on which installation."""
    return sounds_like_guard(name) or not _ACCESS.isdisjoint(_words(name))


def sounds_like_change(name: str) -> bool:
    return name.endswith("!") or not _CHANGING.isdisjoint(_words(name)[:2])


def sounds_like_question(name: str) -> bool:
    return not _ASKING.isdisjoint(_words(name)[:1])


def only_reports(call: Invocation) -> bool:
    """Printing and logging."""
    if call.name in _PRINTING:
        return True
    return call.name.lower().removesuffix("f") in _LEVELS and _is_logger(call.callee[:-1])


def _is_logger(receiver: Access) -> bool:
    names = [part for part in receiver if is_name(part)]
    return bool(names) and not _LOGGERS.isdisjoint(_words(names[-1]))


def changes_nothing(call: Invocation) -> bool:
    name = call.name
    if name == "set" and len(call.callee) > 1:
        return False
    return name in _READ_ONLY or sounds_like_question(name) or only_reports(call)


def may_be_helper(call: Invocation) -> bool:
    """Unlike `str(a)` and `a.join(b)`, `first(a)` and `self.join(b)` may be the workspace's own."""
    if len(call.callee) == 1:
        return not (hasattr(builtins, call.name) or only_reports(call))
    return call.callee[:-1] == (SELF,) or (call.is_shared and call.name not in _BUILT_IN)


def fills_a_container(call: Invocation) -> bool:
    return call.name in _FILLING and len(call.callee) > 1


def only_stores(call: Invocation) -> bool:
    """With more arguments the first may be what is changed, as in `_.set(job, key, value)`."""
    return len(call.arguments) == 1 and not _STORING.isdisjoint(_words(call.name)[:1])


def is_built_in_method(name: str) -> bool:
    return name in _BUILT_IN
