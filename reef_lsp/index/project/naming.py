"""What the names of things and files suggest, for conventions and rules alike."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_TEST = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|spec|e2e|cypress|fixtures|testing)/"
    r"|\.(test|spec|cy|stories)\.\w+$|(^|/)(test_[^/]*|[^/]*_test|tests|conftest)\.py$"
)
_GENERATED_FOLDER = re.compile(r"(?:^|/)(?:_*generated_*|\.next|\.nuxt|\.svelte-kit|dist)/")
_GENERATED_NAME = re.compile(r"(\.(?:gen|generated|pb|g|min)\.\w+|_pb2(?:_grpc)?\.pyi?)$")


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """`requireAuth` and `require_auth` both give `require`, `auth`."""
    return tuple(word.lower() for word in _WORD.findall(name))


def is_test(path: str) -> bool:
    return _TEST.search(path) is not None


def shared_depth(path: str, other: str) -> int:
    """How many folders two files have in common."""
    pairs = zip(path.split("/"), other.split("/"), strict=False)
    return next((depth for depth, (a, b) in enumerate(pairs) if a != b), path.count("/"))


def generated_pattern(path: str) -> str:
    """A glob for the generated files that this path is one of, if its name says that it is."""
    if folder := _GENERATED_FOLDER.search(path):
        return f"{path[: folder.end()]}**"
    name = _GENERATED_NAME.search(path)
    return f"**/*{name[1]}" if name else ""
