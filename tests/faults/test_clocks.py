"""Clocks that jump, and changes that leave sizes and times as they were."""

import os
import time

from reef_lsp.files import disk
from tests.faults.projects import fill, function
from tests.faults.rigged import rigged


def swap(file, old, new):
    """In place, with the same size and the same mtime."""
    before = file.stat()
    file.write_bytes(file.read_bytes().replace(old, new))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (file.stat().st_size, file.stat().st_ino) == (before.st_size, before.st_ino)


def test_a_clock_that_jumps_both_ways_changes_only_what_has_expired(project):
    def open_on(days):
        result = rigged(project, "check", "--format=json", days_ahead=days, remembering=1)
        return [(f["subjectId"], f["line"]) for f in result.findings]

    fill(project, files=1).check(expect=1)
    project.reef("ack", "m0.py:2", "--reason=For now", "--expires=90d", expect=0)
    rigged(project, "ack", "m0.py:7", "--reason=From the future", days_ahead=4000, expect=0)
    for days in (400, -4000, 400, 0):
        expired = [("m0.py", 2)] * (days > 90)
        assert open_on(days) == [*expired, ("m0.py", 12)]
        swap(project.root / "m0.py", b"eval(text + 'f0_2", b"repr(text + 'f0_2")
        project.write("new.py", function("new"))
        assert open_on(days) == [*expired, ("new.py", 2)]
        swap(project.root / "m0.py", b"repr", b"eval")
        (project.root / "new.py").unlink()
        for command in (["acks", "tidy"], ["gc"], ["verify"]):
            rigged(project, *command, days_ahead=days, expect=0)
    assert len(project.ack_files()) == 2


def test_a_large_project_that_is_remembered_still_shows_every_quiet_change(project):
    fill(project, files=0).write(".gitignore", "hidden.py\n")
    project.write("hidden.py", function("hidden"))
    for number in range(210):
        project.write(f"p{number % 7}/m{number}.py", "value = repr(input())\n")
    time.sleep(disk.SETTLED_NS / 1e9 + 0.1)
    for _ in range(2):
        project.check(expect=0)

    swap(project.root / "p0/m7.py", b"repr", b"eval")
    assert project.reef("status", "--format=json").sources["ruff"]["state"] == "stale"
    folder = (project.root / "p1").stat()
    project.write("p1/new.py", function("new"))
    os.utime(project.root / "p1", ns=(folder.st_atime_ns, folder.st_mtime_ns))
    assert [f["subjectId"] for f in project.check().findings] == ["p0/m7.py", "p1/new.py"]
    swap(project.root / ".gitignore", b"hidden", b"unseen")
    swap(project.root / "ruff.toml", b"S307", b"S308")
    assert project.check().findings == []
    swap(project.root / "ruff.toml", b"S308", b"S307")
    assert len(project.check().findings) == 3
