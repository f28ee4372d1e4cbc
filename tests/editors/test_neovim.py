"""Real Neovim, with the configuration that users paste."""

import re

import pytest

from tests.editors.terminal import CONFIGS
from tests.lsp.peer import until
from tests.support.needs import need

FINDING = "`subprocess` call with `shell=True`"
# Only what makes the diagnostics and the status readable on a screen.
DISPLAY = (
    "lua vim.diagnostic.config({ virtual_lines = true, update_in_insert = true })",
    "set cmdheight=3 statusline=%{v:lua.reef_status()}",
)


@pytest.fixture
def neovim(terminal):
    display = [word for command in DISPLAY for word in ("-c", command)]
    terminal.start(need("nvim"), "-n", "-u", CONFIGS / "neovim.lua", *display, "jobs.py")
    terminal.shows(FINDING)
    terminal.shows("reef: fresh, 1 open")
    return terminal


def choose(neovim, title):
    neovim.type("6Ggra")
    neovim.enter(re.search(rf"(\d+): {title}", neovim.shows(title))[1])


def test_ack_lapse_and_undo(project, neovim):
    choose(neovim, "Acknowledge S602…")
    neovim.shows("Reason:")
    neovim.enter("the folder is ours")
    neovim.loses(FINDING)
    neovim.shows("reef: fresh, 0 open")
    [ack] = project.acks()
    assert (ack["reason"], ack["state"]) == ("the folder is ours", "holding")
    assert project.check().findings == []

    neovim.enter(":6s/command/command + folder/")
    assert FINDING in neovim.shows(f"Ack {ack['ackId']} lapsed")
    neovim.type("u")
    neovim.loses(FINDING)

    project.write("other.py", "import os\n")
    neovim.shows("reef: fresh, 1 open")
    neovim.enter(":Reef verify")
    neovim.shows("The chain is intact")


def test_the_analyzers_fix_and_an_ack_with_options(project, neovim):
    neovim.enter(":call append(0, 'import os')")
    neovim.shows("`os` imported but unused")
    neovim.type("gggra")
    neovim.enter(re.search(r"(\d+): Fix F401", neovim.shows("Fix F401"))[1])
    neovim.loses("import os")

    choose(neovim, "Acknowledge S602 with a scope")
    for prompt, answer in [("Reason:", "for now"), ("Scope (", ""), ("Expires (", "2999-01-31")]:
        neovim.shows(prompt)
        neovim.enter(answer)
    neovim.loses(FINDING)
    [file] = project.ack_files()
    assert "2999-01-31" in file.read_text()


def test_a_wrapped_server_beside_reef_lsp(project, terminal):
    counted = "[%{len(v:lua.vim.diagnostic.get(0))} shown]"
    settings = project.folder / "init.lua"
    settings.write_text(
        "".join((CONFIGS / name).read_text() for name in ("neovim.lua", "neovim-wrap.lua"))
        + f"vim.lsp.enable('basedpyright', false)\n{DISPLAY[0].removeprefix('lua ')}\n"
        + f"vim.o.cmdheight = 3\nvim.o.statusline = '%{{v:lua.reef_status()}} {counted}'\n"
    )
    terminal.start(need("nvim"), "-n", "-u", settings, "jobs.py")
    until(lambda: list(project.home.glob("wrappers/*/claims.json")), terminal.screen)
    terminal.shows("reef: fresh, 1 open [1 shown]")

    choose(terminal, "Acknowledge S602…")
    terminal.shows("Reason:")
    terminal.enter("the folder is ours")
    terminal.loses(FINDING)
    assert project.check().findings == []

    terminal.enter(":6s/command/command + folder/")
    terminal.shows("Its reason was: the folder is ours")
    terminal.type("u")
    terminal.loses(FINDING)
    project.reef("unack", "jobs.py:6", expect=0)
    terminal.shows(FINDING)


def test_a_wrapped_server_shows_a_change_to_the_acks(project, terminal):
    need("basedpyright-langserver")
    display = "-c", DISPLAY[0], "-c", "set cmdheight=3"
    terminal.start(need("nvim"), "-n", "-u", CONFIGS / "neovim-wrap.lua", *display, "jobs.py")
    terminal.shows(FINDING)
    # Neovim never shows a menu that was asked for while another server was attaching.
    terminal.shows("reportUnusedCallResult")
    choose(terminal, "Acknowledge S602…")
    terminal.shows("Reason:")
    terminal.enter("the folder is ours")
    terminal.loses(FINDING)
    [file] = project.ack_files()
    file.unlink()
    terminal.shows(FINDING)
