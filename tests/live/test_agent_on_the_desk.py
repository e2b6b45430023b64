"""A real agent's program, driven by a scripted model, addresses a comment while the desk is open."""

import json

from mcp import Client, StdioServerParameters

from tests.doubles.agent_models import ToolCall
from tests.terminal import Terminal
from tests.world import COMMAND

RISKY = "def run(text):\n    return eval(text)\n"


def test_the_desk_shows_an_agents_edit_and_reply_without_a_key(claude, repo, cli):
    repo.commit(files={"README": "Shop\n"})
    file = str(repo.write("app.py", RISKY))
    with Terminal([], repo.path) as desk:
        desk.wait("1 open")
        desk.send("na")
        desk.wait("1 accepted")
        [comment] = cli.json("history")
        claude.model.turns += [
            ToolCall("mcp__reviewdesk__list_comments", {}),
            ToolCall("Read", {"file_path": file}),
            ToolCall("Edit", {"file_path": file, "old_string": "eval(text)", "new_string": "int(text)"}),
            ToolCall("mcp__reviewdesk__reply", {"id": comment["id"], "text": "done: it parses a number"}),
            "Done.",
        ]
        servers = json.dumps({"mcpServers": {"reviewdesk": {"command": COMMAND, "args": ["mcp"]}}})
        allowed = ("--permission-mode", "acceptEdits", "--allowedTools", "mcp__reviewdesk")
        done = claude.run("-p", *allowed, "--mcp-config", servers, cwd=repo.path, stdin="Address the review.")
        assert done.returncode == 0, done.stderr
        assert "Use of possibly insecure function" in claude.model.prompts[1]
        for shown in ("return int(text)", "it parses a number", "1 changed"):
            desk.wait(shown)
        desk.rest(1.5)
        assert "fixed" not in desk.text and desk.rest(2) == b""
        desk.send("\x12")
        desk.wait("1 fixed")
        assert desk.quit() == 0
    [fixed] = cli.json("review")["fixed"]
    assert fixed["edit"]["after"] == "return int(text)" and fixed["replies"][0]["by"] == "agent"


async def test_the_sdks_client_talks_to_the_command(repo, home):
    repo.write("app.py", RISKY)
    environment = {"REVIEWDESK_HOME": str(home)}
    async with Client(
        StdioServerParameters(command=COMMAND, args=["mcp"], cwd=repo.path, env=environment)
    ) as client:
        added = await client.call_tool("add_comment", {"path": "app.py", "line": 2, "text": "No eval."})
        listed = await client.call_tool("list_comments", {"state": "open"})
    [comment] = json.loads(listed.content[0].text)["comments"]
    assert comment["id"] == json.loads(added.content[0].text)["id"]
