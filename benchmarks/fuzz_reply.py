"""The model's reply, as a server's body and as the text inside it."""

import json

import httpx

from reviewdesk.llm.client import ChatRequest, ServerNames
from reviewdesk.llm.openai_errors import ErrorResponse, classify_error
from reviewdesk.llm.openai_response import ResponseReader
from reviewdesk.sources.model.answer_parser import SCHEMA, parse_answer
from tests.doubles.groq import completion, piece, refusal

_COMMENT = {"path": "a.py", "line": 3, "end_line": 4, "side": "old", "quote": "x[0]", "message": "No."}
_ANSWER = json.dumps({"comments": [_COMMENT, _COMMENT | {"category": "bug", "suggestion": "\tx\n"}]})
_BODIES = (
    completion(_ANSWER, usage={"prompt_tokens": 9, "prompt_tokens_details": {"cached_tokens": 3}}).body,
    refusal(429, "rate_limit_exceeded", "(TPM): Limit 8000, Requested 9000. Please try again in 1m4.7s").body,
    {"error": {"code": "json_validate_failed", "message": "context size (512)", "failed_generation": "{"}},
)
SEEDS = [
    text.encode()
    for text in (
        _ANSWER,
        f'<think>{{"comments": []}}</think>Sure:\n```json\n{_ANSWER}\n```',
        f"```\n[{json.dumps(_COMMENT)}]\n```",
        f"data: {json.dumps(piece(_ANSWER, 'stop'))}\n\ndata: [DONE]\n\n",
        *map(json.dumps, _BODIES),
    )
]
_REQUEST = ChatRequest("model", "system", ["change"], 100, SCHEMA)


def feed(data: bytes) -> None:
    reply = parse_answer(data.decode(errors="replace"))
    assert reply.fault or b"]" in data
    assert all(finding.message.encode() for finding in reply.findings)
    reader, headers = ResponseReader(), httpx.Headers()
    reader.feed(data)
    if answer := reader.completion(_REQUEST, headers, 0):
        parse_answer(answer.text)
    for status in (400, 429):
        refused = classify_error(
            ErrorResponse.of(status, data), headers, ServerNames("A", "B", "C"), _REQUEST
        )
        assert not {"\x1b", "\n"} & set(refused.text)
