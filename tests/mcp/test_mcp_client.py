"""The SDK's own client against the real process."""

import asyncio
import json

import jsonschema
import pytest
from mcp import Client, StdioServerParameters

from reef_lsp.tools.registry import TOOLS
from tests.lsp.samples import Todo
from tests.support.project import REEF
from tests.support.samples import only, statuses, with_jobs

SHELL, ASSERT = "app/jobs.py:6", "app/jobs.py:13"


def connect(project, **options):
    server = StdioServerParameters(command=REEF, args=["mcp"], cwd=project.root, env=project.env)
    return Client(server, read_timeout_seconds=120, **options)


async def call(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result.content
    assert 0 < len(result.content[0].text) < 20_000
    return result.structured_content


async def refusal(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    assert result.is_error
    return result.content[0].text


async def ack(client, target, reason="Constant", **more):
    (made,) = (await call(client, "finding_ack", fingerprint=target, reason=reason, **more))["acks"]
    return made


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_every_tool_is_served_and_errors_are_the_tools_own(project, mode):
    with_jobs(project)
    async with connect(project, mode=mode) as client:
        listed = await client.list_tools()
        hints = {tool.name: tool.annotations.read_only_hint for tool in listed.tools}
        assert hints == {name: tool.read_only for name, tool in TOOLS.items()}
        assert len(listed.model_dump_json(by_alias=True).encode()) < 30_000
        for tool in listed.tools:
            jsonschema.Draft202012Validator.check_schema(tool.input_schema)
            assert tool.input_schema["type"] == "object"
            assert "$ref" not in json.dumps(tool.input_schema)

        assert "Did you mean `file_findings`" in await refusal(client, "file_finding")
        assert "unknown field `path`" in await refusal(client, "file_findings", path="a.py")
        assert "outside" in await refusal(client, "file_findings", filePath="../a.py")
        project.settings("detekt = false\n")
        assert "Did you mean `detect`" in await refusal(client, "project_findings")
        project.settings("")
        assert (await call(client, "project_findings"))["findings"] == project.findings()


async def test_an_ack_is_a_proposal_until_a_person_approves_it(project):
    with_jobs(project)
    async with connect(project) as client:
        await ack(client, SHELL, "First thought")
        proposal = await ack(client, SHELL, propose=False)
        assert (proposal["state"], proposal["byAgent"]) == ("proposed", True)
        assert [each["reason"] for each in project.acks()] == ["Constant"]
        assert (statuses(project)[SHELL], project.ack_files()) == ("open", [])

        project.reef("acks", "approve", proposal["ackId"], expect=0)
        (approved,) = (await call(client, "finding_acks_report"))["acks"]
        assert (approved["state"], approved["byAgent"]) == ("holding", False)
        assert approved["by"].startswith("Reviewer")
        assert approved["proposedBy"].startswith("an agent")


async def test_an_allowed_agents_ack_holds_and_says_who_made_it(project):
    with_jobs(project)
    project.ack(ASSERT, reason="A person's")
    project.settings("acks.allow-agents = true\n")
    async with connect(project) as client:
        made = await ack(client, SHELL)
        assert (made["state"], made["byAgent"]) == ("holding", True)
        assert (await ack(client, ASSERT))["reason"] == "A person's"
        file = json.loads(project.read(f".reef/acks/{made['ackId']}.json"))
        assert file["actor"]["type"] == "agent"
        assert "an agent, for Reviewer" in project.reef("acks", expect=0).out
        project.reef("verify", expect=0)
        assert only(project.clone().acks(), code="S602")["byAgent"]

        project.ack(SHELL, reason="Constant")
        assert not only(project.acks(), code="S602")["byAgent"]

        project.settings("acks.allow-agents = true\npolicy.require-signatures = true\n")
        assert (await ack(client, SHELL))["state"] == "proposed"


async def test_nothing_runs_until_trusted_and_a_slow_tool_holds_up_no_other(project, tmp_path):
    project.write("app.py", "x = 1  # TODO\n")
    todo = Todo(project, tmp_path / "control")
    async with connect(project) as client:
        (source,) = (await call(client, "diagnostic_refresh", force=True))["sources"]
        state = await call(client, "verification_state", freshnessPolicy="require_fresh")
        assert (source["state"], state["status"], todo.runs) == ("untrusted", "unknown", [])

        project.reef("trust", expect=0)
        todo.set("hold")
        slow = asyncio.create_task(call(client, "diagnostic_refresh"))
        while not (todo.runs or slow.done()):
            await asyncio.sleep(0.05)
        assert (await call(client, "live_text_search", query="TODO"))["total"] == 1
        assert not slow.done()
        todo.unset("hold")
        assert (await slow)["sources"][0]["state"] == "fresh"
