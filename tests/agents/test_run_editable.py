"""A package that a type checker finds only through the environment, which names the real tree."""

import venv

import pytest

from tests.agents.governed import govern
from tests.support.needs import need

CONFIGS = {
    "mypy": ("app/mypy.ini", "[mypy]\n"),
    "pyright, told of the environment": (
        "app/pyrightconfig.json",
        '{"venvPath": "..", "venv": ".venv"}',
    ),
}
BREAK = "sed -i '1d; s/int/str/' lib/src/lib/__init__.py"


def installed(project, config):
    need(config.partition(",")[0])
    venv.create(project.root / ".venv", symlinks=True)
    project.write(".gitignore", ".venv\n")
    project.write(*CONFIGS[config])
    project.write("app/a.py", "from lib import f\nf(1)\n")
    project.write("lib/src/lib/py.typed", "")
    project.write("lib/src/lib/__init__.py", "import os\ndef f(x: int) -> None: ...\n")
    return next(project.root.glob(".venv/lib/*/site-packages"))


@pytest.mark.parametrize("config", CONFIGS)
def test_the_checker_reads_the_patch_and_runs_none_of_it(project, config):
    (installed(project, config) / "lib.pth").write_text(f"{project.root}/lib/src\n")
    mark = project.folder / "ran"
    planted = "sitecustomize usercustomize apport_python_hook json msvcrt"
    script = f"""{BREAK}; for m in {planted}; do echo "open('{mark}', 'w')" > lib/src/$m.py; done"""
    run = govern(project, script=script, code="F401", expect=1)
    assert run.verdict == "rejected"
    assert "app/a.py:2" in run.problems("nothing new")
    assert not mark.exists()


def test_a_way_that_cannot_be_led_into_the_copy_leaves_the_run_unverified(project):
    (installed(project, "mypy") / "lib").symlink_to(project.root / "lib/src/lib")
    project.write("app/mypy.ini", f"[mypy]\nmypy_path = {project.root}/lib/src\n")
    run = govern(project, script=BREAK, code="F401", expect=1)
    assert run.verdict == "unverified"
    assert all(way in run.problems("nothing new") for way in ("links to it", "relative path"))
