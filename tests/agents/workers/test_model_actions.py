import os

import pytest

from reef_lsp.agents.actions import MAX_SHOWN
from reef_lsp.model.errors import ReefError
from tests.agents.workers.bench import FIX, FIXED, FLAWED, KEY, model_settings
from tests.agents.workers.loopback import FINISH, Turn, calls
from tests.support.needs import need, posix_only


@pytest.fixture
def ask(bench, serve):
    def results(*pairs, more="", **options):
        server = serve(calls(*pairs), FINISH)
        assert bench.work(model_settings(server, more=more), **options).failure is None
        return server.results

    return results


def write(path, content="x = 1\n"):
    return "write_file", {"path": path, "content": content}


def run(command):
    return "run_command", {"command": command}


def test_the_ruling_is_recorded_before_the_action(bench, ask):
    seen = []

    def note(kind, summary, content):
        if kind != "model":
            seen.append((kind, bench.project.read("a.py")))

    ask(FIX, note=note)
    assert seen == [("ruling", FLAWED), ("result", FIXED)]


def test_without_a_record_nothing_is_done(bench, serve):
    def note(kind, summary, content):
        if kind == "ruling":
            raise OSError(28, "No space left on device")

    effort = bench.work(model_settings(serve(calls(FIX), FINISH)), note=note)
    assert "could not be recorded" in effort.failure
    assert bench.project.read("a.py") == FLAWED


def test_denials_are_recorded_and_the_work_goes_on(bench, ask):
    project = bench.project
    project.write("ruff.toml", "")
    outside = project.folder / "outside.txt"
    outside.write_text("private word")
    (project.root / "link.txt").symlink_to(outside)
    *denied, found, edited = ask(
        write("link.txt"),
        ("read_file", {"path": "../outside.txt"}),
        write("ruff.toml"),
        write("b.py"),
        run("touch made"),
        ("delete_all", {}),
        ("search", {"text": "private"}),
        FIX,
        allowed_paths=["a.py", "*.txt", "*.toml"],
    )
    assert all(result.startswith("Denied") for result in denied)
    assert (found, edited) == ("No match.", "Edited.")
    assert bench.decisions == ["denied"] * 6 + ["allowed"] * 2
    assert (outside.read_text(), project.read("ruff.toml")) == ("private word", "")
    assert not {"b.py", "made"} & set(os.listdir(project.root))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_keeps_its_encoding_and_line_ends(bench, ask, encoding, ending):
    def encoded(text):
        return text.replace("\n", ending).encode(encoding)

    files = [bench.project.write(name, encoded("café\none\ntwo\n")) for name in "ew"]
    edit = {"path": "e", "old": "one\ntwo", "new": "1\n2"}
    add = {"path": "e", "old": "2", "new": "2\n3"}
    read = ("read_file", {"path": "e"})
    results = ask(read, ("edit_file", edit), ("edit_file", add), write("w", "café\n1\n2\n3\n"))
    assert results[0] == "1\tcafé\n2\tone\n3\ttwo"
    assert [file.read_bytes() for file in files] == [encoded("café\n1\n2\n3\n")] * 2


@posix_only("named pipes among its files")
def test_mistakes_are_explained(bench, ask):
    bench.project.write("image", bytes(range(256)))
    os.mkfifo(bench.project.root / "pipe")
    asked = {
        "2 times": ("edit_file", {"path": "a.py", "old": "t", "new": ""}),
        "does not hold": ("edit_file", {"path": "a.py", "old": "", "new": "x"}),
        "No such file": ("read_file", {"path": "gone"}),
        "not a text file": ("read_file", {"path": "image"}),
        "Not a regular file": ("read_file", {"path": "pipe"}),
        "no such file or folder": ("list_files", {"path": "gone"}),
        "cannot write": write("a.py/b"),
        "cannot be split": run("cat 'a"),
    }
    for said, result in zip(asked, ask(*asked.values()), strict=True):
        assert said in result


def test_output_and_turns_are_bounded(bench, ask, serve):
    bench.project.write("long.txt", "a line of text\n" * 20_000)
    results = ask(
        ("read_file", {"path": "long.txt"}), ("search", {"text": "line"}), run("cat long.txt")
    )
    assert all(1000 < len(result) <= MAX_SHOWN for result in results)
    assert "Read on from line" in results[0]
    server = serve(*[calls(("list_files", {}))] * 5)
    assert "3 turns" in bench.work(model_settings(server, more="max-turns = 3")).failure
    assert len(server.requests) == 3


def test_a_model_that_only_talks_is_reminded_once(bench, serve):
    server = serve(Turn(text="I would edit it"), Turn(text="As I said"))
    assert bench.work(model_settings(server)).summary.endswith("As I said")


def test_a_check_that_could_not_be_made_does_not_pass(bench, ask):
    results = ask(write("a.py", "def (:\n"), ("check_findings", {}))
    assert "syntax" in results[1]


@pytest.mark.parametrize("sandbox", [False, True])
def test_commands_run_confined(bench, ask, monkeypatch, sandbox):
    if sandbox:
        need("bwrap")
    monkeypatch.setenv("PASSED_ON", "yes")
    more = 'env = ["PASSED_ON"]\n[agents.allow.env]\npaths = false'
    monkeypatch.setenv("PATH", os.environ["PATH"] + ":.")
    variables, fixed, status = ask(
        run("env"), run("ruff check --fix a.py"), run("git status -s"), more=more, sandbox=sandbox
    )
    assert "PASSED_ON=yes" in variables
    assert "MODEL_ACCESS" not in variables
    assert f"HOME={os.path.expanduser('~')}\n" not in variables
    assert ":.\n" not in variables
    assert fixed.startswith("It exited with 0")
    assert "import os" not in bench.project.read("a.py")
    assert "?? a.py" in status


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('base-url = "127.0.0.1:1"', "not a web address"),
        ('base-url = "http://127.0.0.1:x"', "not a web address"),
        (f'base-url = "https://me:{KEY}@127.0.0.1:1"', "password"),
        ('base-url = "http://models.invalid"', "unencrypted"),
        (f'base-url = "http://127.0.0.1:1"\napi-key-env = "{KEY}"', "name of a variable"),
    ],
)
def test_unsound_settings_are_refused_before_any_request(bench, keys, said):
    with pytest.raises(ReefError, match=said) as raised:
        bench.worker(f'[workers.w]\nprovider = "openai"\nmodel = "m"\n{keys}')
    assert KEY not in str(raised.value)
