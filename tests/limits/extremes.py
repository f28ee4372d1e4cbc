"""Files that no person wrote. Each has `eval(a)` in it, for a scanner to flag."""

import re

from tests.analyzers.sarif.logs import log, region, result, run

_DEPTH = 20_000
_LANGUAGES = ("py", "js", "ts", "go", "rs", "java", "c", "cpp", "cs", "rb", "php", "sh")

INDENTED = "".join(" " * n + "if eval(a):\n" for n in range(600)) + " " * 600 + "x = 's'\n"
# Not ASCII, so that a column is not an index. The first is parsed, and the second is too large.
BUNDLE = "".join(f"function f{n}(a){{return eval(a)+'é😀'}}" for n in range(2000))
LARGE_BUNDLE = BUNDLE.replace("é😀", "é😀" + "x" * 1500)
PYTHON_BUNDLE = "x=['é'," + "eval(a)," * 2000 + "]\n"
NONSENSE = "eval(a);" + ")-&" * 4000  # Rust's parser would take minutes to recover from it
TOO_LARGE = "eval(a)\n#" + "x" * (20 * 1024 * 1024)
TOO_LONG = "eval(a)\n" + "\n" * 1_000_000
# Left unfinished, each forks the parser's stack thousands of times.
AMBIGUOUS = {
    "stars.py": "eval(a)\nx = " + "a/*" * 6000 + "a\n",
    "lines.py": "eval(a)\nx = (" + "a&*\n" * 6000 + "a # in a comment",
    "arrows.rs": "eval(a);\n" + "a(=>" * 6000 + "/* in a comment",
    "arrows.java": "eval(a);\nx = " + "a=>a" * 6000,
    "signs.go": "eval(a)\nx = " + "a(%&" * 6000,
    "signs.rb": "eval(a)\nx = " + "a= %" * 6000,
    "brackets.cs": "eval(a);\nx = " + "a[$>" * 6000,
    "templates.cpp": "eval(a);\nx = " + "a</**/a" * 6000,
}
# Under the limit on size, but with a tree of gigabytes.
HEAVY = {
    "stars.py": "eval(a)\nx = " + "a/*" * 330_000 + "a\ny = 1\n",
    "tokens.rb": f"eval(a)\nx=<<{'E' * 250}+<<{'F' * 250}+<<{'G' * 250}" + '+"a"' * 240_000,
    "unfinished.py": "eval(a)\n" + "a\n" * 160_000 + "x = (\n",
}
MANY_LINES = "eval(a)\n" + "".join(f"v{n} = f({n % 99})\n" for n in range(900_000))


def _opening(suffix):
    return "<?php " if suffix == "php" else ""


BRACKETS = {
    **{f"deep.{s}": f"{_opening(s)}x={'(' * _DEPTH}eval(a){')' * _DEPTH};\n" for s in _LANGUAGES},
    **{f"open.{s}": f"{_opening(s)}eval(a);\n{'([{' * 1000}\n" for s in _LANGUAGES},
    "chain.js": "eval(a)" + ".b()" * _DEPTH,
    "nested.tsx": f"x={'<a>' * _DEPTH}{{eval(a)}}{'</a>' * _DEPTH}",
    "nested.js": f"{'function f(){' * 3000}eval(a){'}' * 3000}",
    "nested.json": f'{"[" * _DEPTH}"eval(a)"{"]" * _DEPTH}',
    "strings.py": "eval(a)\n" + 'f"{' * 2000 + '}"' * 2000,
    "heredocs.sh": "eval(a)\n" + "cat <<END_OF_TEXT\n$(" * 600,
}


def scanned(project, files):
    """Writes the files, and a log that flags each `eval(a)`. Returns the log, and how many."""
    results = []
    for path, content in files.items():
        project.write(path, content.encode())
        for number, line in enumerate(content.split("\n"), 1):
            starts = (match.start() + 1 for match in re.finditer(r"eval\(a\)", line))
            results += [result(path, region(number, at, at + 7, "eval(a)")) for at in starts]
    file = project.folder / "scan.sarif"
    file.write_bytes(log(run(*results, columnKind="unicodeCodePoints")))
    return file, len(results)
