import pytest

from tests.analyzers.sarif.logs import Folder


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project").mkdir()
    return Folder(tmp_path / "project")
