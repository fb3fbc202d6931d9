import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters

from tipeline.cli.mcp import make_server


def test_the_command_line_proposes_and_waits_for_a_confirmation(cli, reminders):
    asked = cli("assistant", "prompt", "Send the April reminders")
    assert asked.code == 4
    assert "month = April" in asked.out
    assert "tipeline assistant confirm 1" in asked.out

    done = cli("assistant", "confirm", 1, "--var", "month=March", "--json")
    assert (done.code, done.json["details"]["rows"]["rows"]) == (0, [["Reminders sent", 7]])
    assert cli("assistant", "confirm", 1).code == 1
    assert [row["status"] for row in cli("assistant", "history", "--json").json] == ["done"]
    assert cli("assistant", "sent", 1).out == "Nothing was sent to a model.\n"


def test_the_command_line_sets_up_a_model_and_shows_what_it_was_sent(cli, server):
    assert "No model is set up" in cli("assistant", "model").out
    chosen = cli("assistant", "model", "other", "small", "--url", server.url, "--key", stdin="sk-0123456789\n")
    assert "on this computer" in chosen.out
    server.say("Bananas!")
    asked = cli("assistant", "prompt", "Sort", "the", "scans")
    assert (asked.code, "could not be used" in asked.err) == (1, True)
    assert server.calls[0]["headers"]["authorization"] == "Bearer sk-0123456789"
    assert "Message:\nSort the scans" in cli("assistant", "sent", 1).out


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return result.content[0].text if result.is_error else json.loads(result.content[0].text)


def test_a_real_mcp_client_lists_previews_and_runs_only_what_the_user_allows(services, cli, reminders):
    asked = {"workflow": "Send reminders", "inputs": {"month": "April"}}
    written = services.home.files / "April.csv"

    async def session():
        command = StdioServerParameters(command=sys.executable, args=["-m", "tipeline", "mcp"], env=dict(os.environ))
        async with Client(command) as client:
            (listed,) = await call(client, "list_workflows")
            assert (listed["name"], listed["canRun"]) == ("Send reminders", False)
            preview = await call(client, "preview_workflow", **asked)
            assert (preview["changes"], preview["outputs"]) == ([{"kind": "create", "target": str(written)}], None)
            assert "has not opened" in await call(client, "run_workflow", **asked)
            assert not written.exists()

            assert cli("assistant", "allow", "Send reminders").code == 0
            run = await call(client, "run_workflow", **asked)
            assert (run["status"], run["outputs"], written.exists()) == ("success", {"sent": 7}, True)
            assert (await call(client, "get_run", run=run["run"])) == run
            assert (await call(client, "query_history", query="SELECT trigger FROM v_runs"))["rows"] == [["mcp"]]

    asyncio.run(session())


def test_mcp_describes_and_validates_and_gives_away_no_secret(services, reminders):
    document = reminders.document | {"description": "Ask ann@example.com."}
    document["pipeline"]["variables"][2]["value"] = "hunter2-hunter2"
    services.workflows.save(reminders.identifier, document)
    services.mcp_access.set_open(reminders.identifier, True)
    services.workflows.duplicate(reminders.identifier)

    async def session():
        async with Client(make_server(services)) as client:
            assert [row["canRun"] for row in await call(client, "list_workflows")] == [True, False]
            described = await call(client, "describe_workflow", workflow="send reminders")
            assert [variable["name"] for variable in described["inputs"]] == ["month", "copy", "password"]
            assert "hunter2" not in str(described)
            assert "ann@" not in str(described)
            assert "table.write" in str(await call(client, "list_actions", search="write excel"))
            assert (await call(client, "describe_action", action="table.write"))["title"] == "Write a table"
            assert "v_runs" in [view["name"] for view in await call(client, "describe_history")]
            checked = await call(
                client, "validate_workflow", yaml="name: A\npipeline:\n  actions: [{group: x, name: y}]"
            )
            assert (checked["valid"], checked["problems"][0]["line"]) == (False, 3)
            assert "can only read" in await call(client, "query_history", query="DELETE FROM task")

    asyncio.run(session())
