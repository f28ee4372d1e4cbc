import json

import pytest

from tests.wrap.editor import ABLE, PUPPET, Editor


@pytest.fixture
def wrap(project):
    """Starts `reef wrap` with these arguments."""
    editors = []

    def start(*arguments, where=project):
        editors.append(Editor(where, *arguments))
        return editors[-1]

    yield start
    for editor in editors:
        editor.close()


@pytest.fixture
def puppet(wrap):
    """Starts it around a server that says what it is told to."""

    def start(*options, capabilities=ABLE, **params):
        result = json.dumps({"capabilities": capabilities, "serverInfo": {"name": "House Lint"}})
        return wrap(*options, "--", *PUPPET, result).start(**params)

    return start
