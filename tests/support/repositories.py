"""More repositories beside a project, and submodules made of them."""

from tests.support.project import Project


def repository(project, name, files):
    other = Project(project.folder / name)
    for path, content in files.items():
        other.write(path, content)
    other.commit()
    return other


def git_with_submodules(project, *arguments):
    return project.git("-c", "protocol.file.allow=always", *arguments)


def add_submodule(project, other, path):
    git_with_submodules(project, "submodule", "add", other.root.as_uri(), path)
    git_with_submodules(project, "submodule", "update", "--init", "--recursive")
    project.commit()
