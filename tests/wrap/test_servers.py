"""Real servers. Where Reef also runs the command line, an ack holds both ways."""

from dataclasses import dataclass

import pytest

from tests.lsp.peer import Peer
from tests.support.needs import need
from tests.wrap.editor import PULLING


@dataclass
class Sample:
    command: str
    source: str
    files: dict[str, str]  # the first has one finding, on the line with `flagged`
    rule: str
    pulls: bool = False

    @property
    def path(self):
        return next(iter(self.files))

    @property
    def line(self):
        return self.files[self.path].partition("flagged")[0].count("\n")


RUFF = {"a.py": "def f(a):\n    return '😀', a, flagged\n"}
PYRIGHT = {
    "a.py": "def f(a: int) -> None:\n    unused = 1\n    print('😀', a.real, len(1), 'flagged')\n",
    "pyrightconfig.json": '{"typeCheckingMode": "standard"}',
}
TSC = {
    "a.ts": 'export function f() {\n  let u = 1;\n  return ["😀", isNaN("1"), "flagged"];\n}\n',
    "tsconfig.json": "{}",
}
OXLINT = {"a.js": 'export const a = ["😀", eval("flagged")];\n', ".oxlintrc.json": "{}"}
GO = {
    "a.go": 'package a\n\nimport "fmt"\n\nfunc F() {\n\tfmt.Printf("😀%d", "flagged")\n}\n',
    "go.mod": "module a\n\ngo 1.22\n",
}
C = {"a.c": 'int f(int a) {\n  return sizeof("😀flagged") + a / 0;\n}\n'}
WORKFLOW = {
    ".github/workflows/a.yml": "on: push\npermissions: {}\njobs:\n  a:\n    runs-on: macos-15\n"
    "    steps:\n      - {name: 😀, uses: some/flagged@v1}\n"
}
BOTH_WAYS = [
    Sample("ruff server", "ruff", RUFF, "F821"),
    Sample("ruff server", "ruff", RUFF, "F821", pulls=True),
    Sample("pyright-langserver --stdio", "pyright", PYRIGHT, "reportArgumentType"),
    Sample("basedpyright-langserver --stdio", "basedpyright", PYRIGHT, "reportArgumentType"),
    Sample("typescript-language-server --stdio", "tsc", TSC, "TS2345"),
    Sample("tsc --lsp --stdio", "tsc", TSC, "TS2345", pulls=True),
    Sample("ty server", "ty", RUFF, "unresolved-reference"),
    Sample("pyrefly lsp", "pyrefly", RUFF | {"pyrefly.toml": ""}, "unknown-name"),
    Sample("oxlint --lsp", "oxlint", OXLINT, "eslint(no-eval)"),
    Sample("zizmor --lsp", "zizmor", WORKFLOW, "unpinned-uses"),
]
ONLY_SERVED = [
    Sample("gopls", "gopls", GO, "printf"),
    Sample("clangd", "clangd", C, "-Wdivision-by-zero"),
]


def each(samples):
    return pytest.mark.parametrize(
        "sample", samples, ids=lambda it: it.command + " pull" * it.pulls
    )


def fill(project, sample):
    for path, content in sample.files.items():
        project.write(path, content)
    if sample in BOTH_WAYS:
        project.settings(f"detect = false\n[analyzers.{sample.source}]\n")


def start(wrap, project, sample):
    program, *words = sample.command.split()
    project.env |= {"XDG_CACHE_HOME": str(project.folder / "cache"), "GOTOOLCHAIN": "local"}
    editor = wrap("--", need(program), *words, where=project)
    editor.start(PULLING if sample.pulls else None).open(sample.path)
    return editor


def shown(editor, sample, count):
    def arrived():
        found = editor.pull(sample.path)["items"] if sample.pulls else editor.showing(sample.path)
        kept = [d for d in found or () if d["severity"] != 4]
        return found is not None and len(kept) == count and [kept]

    return editor.until(arrived)[0]


@each(BOTH_WAYS + ONLY_SERVED)
def test_an_ack_hides_lapses_and_holds_in_a_fresh_clone(project, wrap, sample):
    fill(project, sample)
    editor = start(wrap, project, sample)
    shown(editor, sample, 1)
    editor.run(editor.action(sample.path, sample.line, f"Acknowledge {sample.rule}…"), "Known")
    shown(editor, sample, 0)
    editor.type(sample.path, sample.files[sample.path].replace("flagged", "changed"))
    assert "Its reason was: Known" in shown(editor, sample, 1)[0]["message"]

    clone = project.clone()
    checked = clone.check()
    clone.reef("acks", "tidy", expect=0)
    [ack] = clone.acks()
    state = "holding" if sample in BOTH_WAYS else "unchecked"
    assert (ack["sourceTool"], ack["state"]) == (sample.source, state)
    assert sample in ONLY_SERVED or checked.code == 0


@each(BOTH_WAYS)
def test_an_ack_from_the_command_line_holds_in_a_fresh_clone(project, wrap, sample):
    fill(project, sample)
    project.check()
    project.ack(f"{sample.path}:{sample.line + 1}")
    editor = start(wrap, clone := project.clone(), sample)
    if sample.pulls:
        shown(editor, sample, 0)
    # Pyright's first report may be empty, and it puts off the next while requests keep coming.
    editor.until(
        lambda: [f for f in clone.home.glob("wrappers/*/claims.json") if "root" in f.read_text()]
    )
    assert f"Take back the ack of {sample.rule}" in editor.titles(sample.path, sample.line)
    shown(editor, sample, 0)


@pytest.mark.parametrize("start_of_file", ["", "\ufeff"])
def test_a_baseline_of_every_rule_holds(project, wrap, start_of_file):
    code = "import os,sys\r\ndef f( a,b=[] ):\r\n\tx='é😀'+f'b' \r\n\treturn eval(a)  #todo"
    project.write("pkg/a.py", (start_of_file + code).encode())
    project.write("ruff.toml", 'preview = true\n[lint]\nselect = ["ALL"]\n')
    project.reef("baseline", expect=0)
    editor = wrap(need("ruff"), "server").start(PULLING)
    editor.open("pkg/a.py", code)
    assert editor.pull("pkg/a.py")["items"] == []


def test_a_syntax_error_cannot_be_acked(project, wrap):
    project.write("a.py", "def f(:\n")
    for command in (["ruff", "server"], ["pyright-langserver", "--stdio"]):
        editor = wrap(need(command[0]), command[1]).start()
        editor.open("a.py")
        editor.until(lambda editor=editor: editor.showing("a.py"))
        assert not [title for title in editor.titles("a.py", 0) if "Acknowledge" in title]


@pytest.fixture
def beside(project):
    """`reef lsp`, with findings in a file that is open and in one that is not."""
    project.write("ruff.toml", '[lint]\nselect = ["F401", "F821"]\n')
    for path in ("a.py", "b.py"):
        project.write(path, "import os\nunknown\n")
    peer = Peer(project.root, project.env).initialize()
    peer.open("a.py")
    peer.shows("a.py", "F401", "F821")
    yield peer
    peer.close()


def test_beside_reef_lsp_each_finding_shows_once(project, wrap, beside):
    editor = wrap(need("ruff"), "server")
    editor.start(initializationOptions={"settings": {"lint": {"ignore": ["F821"]}}}).open("a.py")
    editor.shows("a.py", "F401")
    beside.shows("a.py", "F821")
    beside.shows("b.py", "F401", "F821")
    assert not [a for a in beside.actions("a.py", 0) if "F401" in a["title"]]

    editor.process.kill()
    beside.shows("a.py", "F401", "F821")


def test_a_wrapper_in_another_editor_takes_nothing_away(project, wrap, beside):
    editor = wrap(need("ruff"), "server")
    editor.start(processId=editor.process.pid).open("a.py")
    editor.until(lambda: list(project.home.glob("wrappers/*/claims.json")))
    beside.type("a.py", "import os\nunknown\n\n")
    beside.shows("a.py", "F401", "F821")
