"""Which language a file is written in, and what could check it."""

import re
from collections.abc import Collection

from reef_lsp.analyzers.definition import shipped
from reef_lsp.anchors.structured.formats import format_name
from reef_lsp.syntax.languages import language_name

# Its name: the endings or whole names of its files, and a tool that writes SARIF for it.
_TABLE = {
    "Python": (".py .pyi .pyw .ipynb", "CodeQL"),
    "JavaScript": (".js .jsx .mjs .cjs .gjs", "CodeQL"),
    "TypeScript": (".ts .tsx .mts .cts .gts", "CodeQL"),
    "Vue": (".vue", "CodeQL"),
    "Svelte": (".svelte", ""),
    "Astro": (".astro", ""),
    "Shell": (".sh .bash .bats .dash .ksh", ""),
    "Zsh": (".zsh", ""),
    "PowerShell": (".ps1 .psm1", "PSScriptAnalyzer"),
    "Go": (".go", "golangci-lint"),
    "Rust": (".rs", "clippy, through clippy-sarif"),
    "C": (".c", "cppcheck"),
    "C++": (".cc .cpp .cxx .c++ .h .hh .hpp .hxx .ipp", "cppcheck"),
    "Objective-C": (".m .mm", "clang's analyzer"),
    "C#": (".cs", "the compiler's ErrorLog"),
    "F#": (".fs .fsx", ""),
    "Java": (".java", "PMD"),
    "Kotlin": (".kt .kts", "detekt"),
    "Scala": (".scala", ""),
    "Groovy": (".groovy", "CodeNarc"),
    "Clojure": (".clj .cljs .cljc", "clj-kondo"),
    "Swift": (".swift", "SwiftLint"),
    "Dart": (".dart", ""),
    "Ruby": (".rb .rake", "Brakeman"),
    "PHP": (".php .phtml", "Psalm"),
    "Perl": (".pl .pm", ""),
    "Lua": (".lua", ""),
    "R": (".r", "lintr"),
    "Julia": (".jl", ""),
    "Elixir": (".ex .exs", "Credo"),
    "Erlang": (".erl", ""),
    "Haskell": (".hs", "HLint"),
    "OCaml": (".ml .mli", ""),
    "Zig": (".zig", ""),
    "Solidity": (".sol", "Slither"),
}
_BY_ENDING = {ending[1:]: name for name, (own, _) in _TABLE.items() for ending in own.split()}
_BY_GRAMMAR = {name.lower(): name for name in _TABLE} | {"bash": "Shell"}
CODE_ENDINGS = frozenset(_BY_ENDING)
# What is not code, and has linters all the same.
_OTHERS = {
    "CSS": "css scss less pcss",
    "HTML": "html htm",
    "Markdown": "md markdown",
    "SQL": "sql",
    "Terraform": "tf",
    "YAML": "yaml yml",
}
_OTHERS_BY_ENDING = {ending: name for name, own in _OTHERS.items() for ending in own.split()}
_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")


def language_of(path: str, content: str = "") -> str | None:
    """None for prose, data and configuration. With `content`, a script's first line counts."""
    _, dot, ending = path.rpartition(".")
    if dot and (found := _BY_ENDING.get(ending.lower())):
        return found
    return _BY_GRAMMAR.get(language_name(path, content) or "") if content else None


def languages_of(path: str, content: str = "") -> tuple[str, ...]:
    """Also of a file that is not code. A workflow is in two."""
    if _WORKFLOW.fullmatch(path):
        return "GitHub Actions", "YAML"
    if format_name(path) == "dockerfile.DOCKERFILE" and not language_of(path):
        return ("Dockerfile",)
    found = language_of(path, content) or _OTHERS_BY_ENDING.get(path.rpartition(".")[2].lower())
    return (found,) if found else ()


def advice_for(language: str, running: Collection[str] = ()) -> str:
    """A few words on what to add, beside the analyzers that are `running`."""
    able = [name for name, it in shipped().items() if it.command and language in it.languages]
    if bundled := [name for name in able if shipped()[name].bundled]:
        able = bundled
    ways = []
    if others := [name for name in able if name not in running]:
        ways.append("add " + " or ".join(filter(None, [", ".join(others[:-1]), others[-1]])))
    ways += [f"see the configuration of {name}" for name in able if name in running]
    if ways:
        return ", or ".join(ways)
    tool = _TABLE.get(language, ("", ""))[1] or "a linter"
    return f"import SARIF from {tool} with `reef ingest`"


def is_for(source: str, language: str) -> bool:
    """Is this tool known to check that language? One that is for many may have run on another."""
    if source in shipped() and shipped()[source].languages:
        return language in shipped()[source].languages
    own = [name for name, (_, tool) in _TABLE.items() if tool.partition(",")[0].lower() == source]
    return own == [language]
