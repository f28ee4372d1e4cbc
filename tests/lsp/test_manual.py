from pathlib import Path

import msgspec

from reef_lsp.lsp.client import Options
from reef_lsp.lsp.requests.execute_command import COMMANDS
from reef_lsp.lsp.server import HANDLERS


def test_every_command_request_and_option_is_documented():
    manual = (Path(__file__).parents[2] / "docs/reference/language-server.md").read_text(
        encoding="utf-8"
    )
    requests = [method for method in HANDLERS if method.startswith("reef/")]
    options = [field.encode_name for field in msgspec.structs.fields(Options)]
    assert [name for name in [*COMMANDS, *requests, *options] if f"`{name}`" not in manual] == []
