"""Which language a file is in. Each language is a module here that defines `LANGUAGE`."""

import re

# Module: the endings or whole names of its files, and the programs that a shebang may name.
_TABLE = {
    "bash": (".sh .bash .bashrc .bash_profile", "bash sh dash"),
    "c": (".c", ""),
    "cpp": (".cc .cpp .cxx .c++ .h .hh .hpp .hxx .ipp", ""),
    "csharp": (".cs", ""),
    "go": (".go", ""),
    "java": (".java", ""),
    "javascript": (".js .jsx .mjs .cjs", "node"),
    "kotlin": (".kt .kts", ""),
    "php": (".php .phtml", "php"),
    "python": (".py .pyi .pyw", "python pypy"),
    "ruby": (".rb .rake .gemspec Gemfile Rakefile", "ruby"),
    "rust": (".rs", ""),
    "tsx": (".tsx", ""),
    "typescript": (".ts .mts .cts", ""),
}

_BY_NAME = {name: module for module, (names, _) in _TABLE.items() for name in names.split()}
_BY_PROGRAM = {name: module for module, (_, names) in _TABLE.items() for name in names.split()}
_SHEBANG = re.compile(r"#! *\S*/(?:env +(?:-\S+ +)*)?([a-z]+)[\d.]*(?!\S)")


def language_name(path: str, content: str = "") -> str | None:
    name = path.rpartition("/")[2]
    _, dot, ending = name.rpartition(".")
    if found := _BY_NAME.get(name) or _BY_NAME.get(dot + ending.lower()):
        return found
    shebang = _SHEBANG.match(content, endpos=200)
    return _BY_PROGRAM.get(shebang[1]) if shebang else None
