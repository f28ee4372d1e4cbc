"""`packages`: analyzers that Reef installs. But for one test, from a folder of wheels."""

import os
import subprocess
import zipfile

import pytest

from reef_lsp.engine import Workspace
from reef_lsp.model.source import SourceState
from tests.agents.governed import govern
from tests.support.needs import need
from tests.support.project import REEF

TOOL = """
import sys
def main():
    for name in sys.argv[1:]:
        if "shout" in open(name).read():
            print(name + ":1: loud says VERSION")
"""
SETTINGS = r"""
    detect = false
    [analyzers.house]
    packages = ["house-lint==1.0"]
    command = ["house-lint", "{files}"]
    files = ["*.txt"]
    format = "lines"
    pattern = '(?P<path>[^:]+):(?P<line>\d+): (?P<code>\w+) (?P<message>.*)'
"""


@pytest.fixture
def house(project, monkeypatch):
    wheels = project.folder / "wheels"
    wheels.mkdir()
    for version in ("1.0", "2.0"):
        info = f"house_lint-{version}.dist-info"
        with zipfile.ZipFile(wheels / f"house_lint-{version}-py3-none-any.whl", "w") as wheel:
            wheel.writestr("house_lint.py", TOOL.replace("VERSION", version))
            about = f"Metadata-Version: 2.1\nName: house-lint\nVersion: {version}\n"
            wheel.writestr(f"{info}/METADATA", about)
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            script = "[console_scripts]\nhouse-lint = house_lint:main\n"
            wheel.writestr(f"{info}/entry_points.txt", script)
            wheel.writestr(f"{info}/RECORD", "")
    variables = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels), "REEF_HOME": str(project.home)}
    project.env |= variables
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    project.settings(SETTINGS)
    project.write("a.txt", "shout\nmore\n")
    return project


def installs(project):
    return sorted(each for each in project.home.glob("installs/*") if each.is_dir())


def test_two_checks_at_once_install_once_and_a_new_pin_is_stale(house):
    options = {"cwd": house.root, "env": house.env, "text": True, "stderr": subprocess.PIPE}
    both = [subprocess.Popen([REEF, "check"], **options) for _ in range(2)]
    assert "".join(each.communicate()[1] for each in both).count("Installing house-lint") == 1
    assert [each.returncode for each in both] == [1, 1]
    house.commit()
    assert "Installing" not in house.reef("check", "--since", "HEAD", expect=0).err

    house.edit(".reef/config.toml", "==1.0", "==2.0")
    assert [finding["status"] for finding in house.findings()] == ["stale"]
    assert [finding["message"] for finding in house.check().findings] == ["says 2.0"]
    house.reef("gc", expect=0)
    assert len(installs(house)) == 2
    house.reef("gc", "--older-than=0", expect=0)
    assert len(installs(house)) == 1
    assert "Installing" not in house.reef("check", expect=1).err


def test_an_install_that_was_cut_short_is_made_anew(house):
    house.reef("check", expect=1)
    [folder] = installs(house)
    (folder / "receipt").unlink()
    next(folder.rglob("house_lint.py")).write_text("def main(): pass")
    assert "Installing" in house.reef("check", expect=1).err


def test_an_install_that_fails_says_what_to_install(house):
    house.edit(".reef/config.toml", "==1.0", "==3.0")
    assert "pip install house-lint==3.0" in house.reef("check", expect=2).err
    assert installs(house) == []


@pytest.mark.parametrize("spec", ["--target=x", "-e.", "./here", "a @ file:///x", "a.whl", "a\\nb"])
def test_only_a_registrys_names_are_taken(house, spec):
    house.edit(".reef/config.toml", "house-lint==1.0", spec)
    assert "is no package on" in house.reef("check", expect=2).err


def test_a_server_installs_only_what_was_trusted(house):
    house.reef("trust", expect=0)
    house.edit(".reef/config.toml", "==1.0", "==2.0")
    server = Workspace(house.root)
    assert server.run().view().sources[0].state is SourceState.UNTRUSTED
    assert installs(house) == []
    assert "house-lint==2.0" in house.reef("trust", expect=0).out
    assert server.run().view().sources[0].state is SourceState.FRESH


def test_the_bundled_analyzer_stands_in_and_no_keystroke_installs(house):
    house.settings('[analyzers.ruff]\npackages = ["ruff==0.15.20"]\n')
    house.write("a.py", "import os\n")
    server = Workspace(house.root)
    assert server.run().view().sources[0].stand_in
    house.reef("trust", expect=0)
    server.snapshot()
    server.set_buffer("a.py", "import sys\n")
    assert not server.run_buffer("a.py")
    assert not (house.home / "installs").exists()


@pytest.mark.parametrize("command", ['"house-lint"', '"sh", "-c", "house-lint \\"$@\\"", "sh"'])
def test_it_runs_in_an_agents_sandbox(house, command):
    need("bwrap")
    house.edit(".reef/config.toml", '"house-lint", ', f"{command}, ")
    govern(house, "--sandbox", script="sed -i s/shout/say/ a.txt", code="loud", expect=0)


@pytest.mark.skipif(
    not os.environ.get("REEF_TEST_INSTALL"), reason="needs a package index: set REEF_TEST_INSTALL=1"
)
def test_real_packages_from_both_registries(project):
    need("npm")
    project.settings("""
        detect = false
        analyzers.mypy.packages = ["mypy==1.15.0", "types-toml==0.10.8.20240310"]
        analyzers.tsc.packages = ["typescript@5.4.5"]
    """)
    project.write("a.py", 'import toml\n\nx: int = toml.dumps({"a": 1})\n')
    project.write("tsconfig.json", '{"compilerOptions": {"lib": ["es5"], "types": []}}')
    project.write("a.ts", "export const a: number = ''\n")
    result = project.check(expect=1)
    assert sorted(finding["code"] for finding in result.findings) == ["TS2322", "assignment"]
    assert {source["version"] for source in result.sources.values()} == {"1.15.0", "5.4.5"}
