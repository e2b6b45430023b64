"""Claude Code as the model, through `claude -p`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from reviewdesk.llm.agent_client import AgentAnswer, AgentClient, AgentFailure
from reviewdesk.llm.client import ChatRequest

# No tools, hooks, MCP servers, CLAUDE.md or saved session. `--bare` would also turn off the user's login.
_OPTIONS = (
    *("-p", "--output-format", "json", "--safe-mode", "--restricted", "--strict-mcp-config"),
    *("--disable-slash-commands", "--no-session-persistence", "--permission-mode", "dontAsk", "--tools", ""),
)


class _ClaudeUsage(msgspec.Struct):
    input_tokens: int = 0  # Without the cached ones.
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    output_tokens: int = 0


class _ClaudeResult(msgspec.Struct):
    is_error: bool = False
    subtype: str = ""
    result: str | None = None
    structured_output: Any = None
    api_error_status: int | None = None
    total_cost_usd: float | None = None
    usage: _ClaudeUsage | None = None


class ClaudeCodeClient(AgentClient):
    login = "claude auth login"
    variables: ClassVar[Mapping[str, str]] = {
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Otherwise "@path" in the reviewed code sends that file.
        "CLAUDE_CODE_MAX_RETRIES": "0",  # Its own waits cannot be seen, and it retries even a refused login.
    }

    def arguments(self, request: ChatRequest, folder: Path) -> list[str]:
        words = [*_OPTIONS, "--system-prompt", request.system.replace("\0", ""), "--effort", request.effort]
        if request.schema:
            words += ["--json-schema", json.dumps(_lenient(request.schema.json_schema))]
        return [*words, "--model", request.model]

    def read(self, output: str) -> AgentAnswer | AgentFailure:
        try:  # A version manager's shim may print a line of its own first.
            result = msgspec.json.decode(output[max(0, output.find("{")) :], type=_ClaudeResult)
        except (msgspec.DecodeError, RecursionError):
            return AgentFailure("")
        if result.is_error or result.subtype.startswith("error"):
            return AgentFailure(result.result or result.subtype, f"status {result.api_error_status}")
        structured, usage = result.structured_output, result.usage or _ClaudeUsage()
        return AgentAnswer(
            (result.result or "") if structured is None else json.dumps(structured, ensure_ascii=False),
            usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
            usage.cache_read_input_tokens,
            usage.output_tokens,
            result.total_cost_usd,
        )


def _lenient(schema: Mapping[str, Any]) -> Mapping[str, Any]:
    """Claude Code checks an answer afterwards, so each null, false or [] left out would cost another turn."""
    if "items" in schema:
        return {**schema, "items": _lenient(schema["items"])}
    if not (fields := schema.get("properties")):
        return schema
    return {
        **schema,
        "properties": {name: _lenient(field) for name, field in fields.items()},
        "required": [name for name, field in fields.items() if field.get("type") in ("string", "integer")],
    }
