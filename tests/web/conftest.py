import pytest

from tests.web.served import Served


@pytest.fixture
def served(project):
    with Served(project) as daemon:
        yield daemon
