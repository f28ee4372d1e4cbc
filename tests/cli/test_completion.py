"""Shell completion."""

import pytest

from tests.support.needs import need


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("ad", ["adopt"]), ("acks t", ["tidy"]), ("check --format git", ["github", "gitlab"])],
)
def test_bash_completes_commands_that_are_loaded_late(project, typed, expected):
    script = f"""
        eval "$(reef completion bash)"
        COMP_WORDS=(reef {typed}) COMP_CWORD={len(typed.split())}
        _reef_completion reef
        echo "${{COMPREPLY[@]}}"
    """
    assert project.run(need("bash"), "-c", script).out.split() == expected
    assert not project.home.exists()


@pytest.mark.parametrize(("shell", "word"), [("zsh", "1"), ("fish", "ing")])
def test_other_shells_get_a_script_and_answers(project, shell, word):
    assert f"_REEF_COMPLETE={shell}_complete" in project.reef("completion", shell, expect=0).out
    asked = {"_REEF_COMPLETE": f"{shell}_complete", "COMP_WORDS": "reef ing", "COMP_CWORD": word}
    assert "ingest" in project.reef(env=asked, expect=0).out
