"""The models behind Claude Code (Anthropic's Messages API) and Codex (OpenAI's Responses API), scripted.

    model.turns += [ToolCall("Read", {"file_path": "app.py"}), "It looks right."]

Each request takes the next turn: text, a `ToolCall`, or a dict, which is the answer under the program's
schema. When none is left, `answer` is called with the request's text.
"""

import json
from collections import deque
from typing import NamedTuple

from tests.doubles.server import Double, Stream

KEY = "a-key-for-the-double"


class ToolCall(NamedTuple):
    name: str
    arguments: dict | str  # Text is the input of a free-form tool of Codex, such as apply_patch.
    namespace: str = ""  # Codex groups an MCP server's tools under mcp__SERVER.


class AgentModelDouble(Double):
    path = ""

    def __init__(self):
        super().__init__()
        self.turns = deque()
        self.refusal = None  # A `Response` for every request.

    @property
    def bodies(self):
        return [request.json for request in self.requests if self.is_scripted(request)]

    @property
    def prompts(self):
        """Every string of each request."""
        return ["\n".join(_strings(body)) for body in self.bodies]

    def answer(self, prompt):
        return "Done."

    def is_scripted(self, request):
        return (request.method, request.path) == ("POST", self.path)

    def respond(self, request):
        if not self.is_scripted(request):
            return super().respond(request)
        if self.refusal:
            return self.refusal
        with self.lock:
            turn = self.turns.popleft() if self.turns else self.answer("\n".join(_strings(request.json)))
            call_id = f"call_{len(self.requests)}"
        events = self.events(request.json, turn, call_id)
        return Stream([f"event: {it['type']}\ndata: {json.dumps(it)}\n\n".encode() for it in events])


class MessagesDouble(AgentModelDouble):
    path = "/v1/messages"

    def events(self, body, turn, call_id):
        if isinstance(turn, dict):
            turn = ToolCall("StructuredOutput", turn)
        if isinstance(turn, ToolCall):
            block = {"type": "tool_use", "id": call_id, "name": turn.name, "input": {}}
            delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(turn.arguments)}, "tool_use"
        else:
            block, delta, stop = (
                {"type": "text", "text": ""},
                {"type": "text_delta", "text": turn},
                "end_turn",
            )
        message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "model": body["model"]}
        usage = {"input_tokens": 900, "cache_read_input_tokens": 100, "output_tokens": 1}
        return [
            {"type": "message_start", "message": message | {"content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 50}},
            {"type": "message_stop"},
        ]


class ResponsesDouble(AgentModelDouble):
    path = "/v1/responses"

    def events(self, body, turn, call_id):
        if not isinstance(turn, ToolCall):
            text = turn if isinstance(turn, str) else json.dumps(turn)
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": text}],
            }
        elif isinstance(turn.arguments, str):
            item = {
                "type": "custom_tool_call",
                "call_id": call_id,
                "name": turn.name,
                "input": turn.arguments,
            }
        else:
            item = {"type": "function_call", "call_id": call_id, "name": turn.name}
            item |= {"arguments": json.dumps(turn.arguments), "namespace": turn.namespace or None}
        usage = {"input_tokens": 1000, "output_tokens": 50, "total_tokens": 1050}
        usage["input_tokens_details"] = {"cached_tokens": 100}
        return [
            {"type": "response.created", "response": {"id": f"resp_{call_id}"}},
            {"type": "response.output_item.done", "item": item | {"id": f"item_{call_id}"}},
            {"type": "response.completed", "response": {"id": f"resp_{call_id}", "usage": usage}},
        ]


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)
