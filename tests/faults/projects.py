"""A project with many distinct findings, and what the tests of faults ask about it."""

import shutil

from tests.support.samples import select


def function(name):
    """Three lines and two blank ones, with an S307 on the second."""
    return f"def {name}(text):\n    value = eval(text + '{name}')\n    return value\n\n\n"


def fill(project, files=4, functions=3):
    select(project)
    (project.folder / "tmp").mkdir(exist_ok=True)
    project.env["TMPDIR"] = str(project.folder / "tmp")
    for file in range(files):
        project.write(f"m{file}.py", "".join(function(f"f{file}_{n}") for n in range(functions)))
    return project


def answer(findings):
    """What must not depend on the store's history."""
    fields = ("subjectId", "line", "column", "sourceTool", "code", "status", "freshness")
    return sorted((*(f[name] for name in fields), f["identity"]["matchBasedId"]) for f in findings)


def current(project):
    """After a check."""
    assert project.check().code in (0, 1)
    return answer(f for f in project.findings() if f["status"] != "resolved")


def state(project):
    (folder,) = project.home.glob("workspaces/project-*")
    return folder


def decisions(project):
    """Every file in `.reef/`, hidden ones too."""
    files = (file for file in (project.root / ".reef").rglob("*") if file.is_file())
    return {str(file.relative_to(project.root)): file.read_bytes() for file in files}


class Saved:
    """The project and its state, to start from again and again."""

    def __init__(self, project):
        self._places = {project.root: project.folder / "saved-project"}
        self._places[project.home] = project.folder / "saved-home"
        project.home.mkdir(exist_ok=True)
        for place, copy in self._places.items():
            shutil.copytree(place, copy, ignore=shutil.ignore_patterns("*.sample"))

    def restore(self):
        for place, copy in self._places.items():
            for entry in place.iterdir():
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
            shutil.copytree(copy, place, dirs_exist_ok=True)
