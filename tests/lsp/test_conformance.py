"""An independent client parses every message, and checks it against an editor's capabilities."""

import asyncio

import pytest
from lsprotocol import types
from pytest_lsp import client_capabilities, make_test_lsp_client

from tests.lsp.peer import PATIENCE
from tests.lsp.samples import APP
from tests.support.project import REEF


async def published(client, uri, count):
    while uri not in client.diagnostics or len(client.diagnostics[uri]) != count:
        await asyncio.sleep(0.02)
    return client.diagnostics[uri]


@pytest.mark.filterwarnings("error::pytest_lsp.LspSpecificationWarning")
@pytest.mark.parametrize("editor_name", ["visual-studio-code", "neovim", "emacs"])
async def test_diagnostic_hover_and_ack(app, editor_name):
    client, uri = make_test_lsp_client(), (app.root / "app.py").as_uri()
    document, position = types.TextDocumentIdentifier(uri), types.Position(1, 12)
    await client.start_io(REEF, "lsp", "--stdio", env=app.env)
    async with asyncio.timeout(PATIENCE):
        capabilities = client_capabilities(editor_name)
        await client.initialize_session(
            types.InitializeParams(capabilities, root_uri=app.root.as_uri())
        )
        item = types.TextDocumentItem(uri, "python", 1, APP)
        client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        [diagnostic] = await published(client, uri, 1)
        hover = await client.text_document_hover_async(types.HoverParams(document, position))
        assert "S307" in hover.contents.value

        context = types.CodeActionContext([diagnostic], only=[types.CodeActionKind.QuickFix])
        action, *_ = await client.text_document_code_action_async(
            types.CodeActionParams(document, diagnostic.range, context)
        )
        # lsprotocol reads any action that has a command as a bare command, so build it here.
        assert action.title.startswith("Acknowledge")
        arguments = [diagnostic.data["findingId"], "fine"]
        await client.workspace_execute_command_async(
            types.ExecuteCommandParams("reef.ack", arguments)
        )
        await published(client, uri, 0)
        await client.shutdown_session()
        await client.stop()
    assert [ack["reason"] for ack in app.acks()] == ["fine"]
