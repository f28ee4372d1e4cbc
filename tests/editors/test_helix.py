"""Real Helix, with the configuration that users paste."""

import shutil

import pytest

from tests.editors.terminal import CONFIGS
from tests.support.needs import need

FINDING = "`subprocess` call with `shell=True`"
# Only what makes the diagnostics readable on a screen.
DISPLAY = '[editor.inline-diagnostics]\ncursor-line = "hint"\nother-lines = "hint"\n'


@pytest.mark.parametrize("config", ["helix.toml", "helix-wrap.toml"])
def test_ack_through_a_draft_then_lapse(project, home, terminal, config):
    settings = home / ".config" / "helix"
    settings.mkdir(parents=True)
    shutil.copy(CONFIGS / config, settings / "languages.toml")
    (settings / "config.toml").write_text(DISPLAY)
    terminal.start(need("hx"), "jobs.py:6")
    terminal.shows(FINDING)

    terminal.type(" a")
    terminal.shows("Acknowledge S602…")
    terminal.enter()
    terminal.shows("Type the reason above")
    terminal.type("ithe folder is ours")
    terminal.shows("the folder is ours")
    terminal.escape(until_gone=" INS ")
    terminal.type(" a")
    terminal.shows("  Submit acknowledgement")
    terminal.enter()
    terminal.shows("Acknowledged S602 in jobs.py")
    terminal.enter(":buffer-close!")
    terminal.shows("def archive")
    terminal.loses(FINDING)
    assert project.check().findings == []
    [ack] = project.acks()
    assert (ack["reason"], ack["state"]) == ("the folder is ours", "holding")

    terminal.type("6Gf(afolder + ")
    terminal.shows("run(folder + command")
    terminal.escape(until_gone=" INS ")
    assert FINDING in terminal.shows(f"Ack {ack['ackId']} lapsed")
    terminal.type("u")
    terminal.loses(FINDING)
