"""Symbols and imports of the languages that get no deeper reading. Each has one `Outline`."""

from reef_lsp.index.extract.outlines import c, compiled, scripts

OUTLINES = {
    "bash": scripts.BASH,
    "c": c.OUTLINE,
    "cpp": c.OUTLINE,
    "csharp": compiled.CSHARP,
    "go": compiled.GO,
    "java": compiled.JAVA,
    "php": scripts.PHP,
    "ruby": scripts.RUBY,
    "rust": compiled.RUST,
}
