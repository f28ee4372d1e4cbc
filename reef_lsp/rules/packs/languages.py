"""The languages that ast-grep has, and their files. It panics at a name that it does not know."""

_ENDINGS = {
    "bash": "sh bash bats ksh zsh",
    "c": "c h",
    "cpp": "cc cpp cxx c++ cu h hh hpp hxx ino ipp",
    "csharp": "cs",
    "css": "css",
    "dart": "dart",
    "elixir": "ex exs",
    "go": "go",
    "haskell": "hs",
    "hcl": "hcl tf tfvars",
    "html": "html htm xhtml",
    "java": "java",
    "javascript": "js jsx cjs mjs",
    "json": "json",
    "kotlin": "kt kts",
    "lua": "lua",
    "markdown": "md markdown",
    "nix": "nix",
    "php": "php phtml",
    "python": "py pyi pyw",
    "ruby": "rb rake gemspec",
    "rust": "rs",
    "scala": "scala sc sbt",
    "solidity": "sol",
    "swift": "swift",
    "tsx": "tsx",
    "typescript": "ts cts mts",
    "yaml": "yaml yml",
    "zig": "zig",
}
_ALIASES = {
    **dict.fromkeys(("c++", "cc", "cxx"), "cpp"),
    **dict.fromkeys(("c#", "cs"), "csharp"),
    **dict.fromkeys(("js", "jsx"), "javascript"),
    "ex": "elixir",
    "golang": "go",
    "hs": "haskell",
    "kt": "kotlin",
    "md": "markdown",
    "py": "python",
    "rb": "ruby",
    "rs": "rust",
    "sh": "bash",
    "sol": "solidity",
    "ts": "typescript",
    "yml": "yaml",
}

NAMES = tuple(_ENDINGS)
_BY_ENDING = {
    ending: tuple(name for name in NAMES if ending in _ENDINGS[name].split())
    for endings in _ENDINGS.values()
    for ending in endings.split()
}


def named(spelling: str) -> str | None:
    name = _ALIASES.get(spelling.lower(), spelling.lower())
    return name if name in _ENDINGS else None


def of_file(path: str) -> tuple[str, ...]:
    """A header may be C or C++."""
    _, dot, ending = path.rpartition(".")
    return _BY_ENDING.get(ending.lower(), ()) if dot else ()
