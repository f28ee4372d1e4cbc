import pytest


@pytest.fixture
def ruff(project):
    """A project that ruff alone checks, with few rules."""
    project.settings("detect = false\n[analyzers.ruff]\n")
    project.write("ruff.toml", 'line-length = 60\nlint.select = ["F", "S307", "E501"]\n')
    return project


@pytest.fixture
def adopt(project):
    """Runs `reef adopt`, and gives its comments by `path:line`."""

    def run(*options, expect=0):
        answer = project.reef("adopt", "--format=json", *options, expect=expect).json
        return {f"{row['path']}:{row['line']}": row for row in answer["comments"]}

    return run
