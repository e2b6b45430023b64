"""The body of a request in OpenAI's chat protocol, without the fields that this server has refused."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from reviewdesk.llm.client import ChatRequest

TEMPERATURE = 0.3  # Without one, Ollama uses 1.0. At zero, reasoning models go round in circles.

FORMATS = ("json_schema", "json_object")
# The fields that a request can do without, the most dispensable first, and how an error names each.
_OPTIONAL = {
    "reasoning_effort": r"reasoning|effort|think",
    "temperature": r"temperature",
    "stream_options": r"stream_?options|include_usage",
    "stream": r"\bstream(ing)?\b",
}


class Dialect(NamedTuple):
    """Which parts of the protocol a server accepts. A preset gives the first guess, and errors correct it."""

    length_field: str = "max_tokens"
    omitted: frozenset[str] = frozenset()  # Of the optional fields.
    formats_refused: int = 0  # How many of `FORMATS`, which are tried in order.
    has_system_role: bool = True
    may_cut_prompt: bool = True  # Whether it may drop a part of a long prompt, where others refuse it.
    extra: Mapping[str, Any] = {}  # Fields of this server's own.

    def body(self, request: ChatRequest) -> dict[str, Any]:
        turns: list[str] = list(request.turns)
        messages = [{"role": "system", "content": request.system}]
        if not self.has_system_role:
            messages, turns[0] = [], f"{request.system}\n\n{turns[0]}"
        messages += [{"role": ("user", "assistant")[at % 2], "content": it} for at, it in enumerate(turns)]
        body = {"model": request.model, "messages": messages, self.length_field: request.answer_tokens}
        body |= {"reasoning_effort": request.effort, "temperature": TEMPERATURE, **self.extra}
        if "stream" not in self.omitted:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        if response_format := self._response_format(request):
            body["response_format"] = response_format
        return {name: value for name, value in body.items() if name not in self.omitted}

    def after_error(self, request: ChatRequest, reply: str, may_guess: bool) -> "Dialect | None":
        """What to try next. `reply` is in lower case. If it names no field, `may_guess` drops one anyway."""
        reply = reply.replace(request.model.lower(), "") if "think" in request.model.lower() else reply
        if self.length_field == "max_tokens" and "max_completion_tokens" in reply:
            return self._replace(length_field="max_completion_tokens")
        sent = [field for field in _OPTIONAL if field in self.body(request)]
        if named := [field for field in sent if re.search(_OPTIONAL[field], reply)]:
            return self._replace(omitted=self.omitted | {named[0]})
        if self.has_system_role and re.search(r"system.{0,20}(role|message)|role.{0,20}system", reply):
            return self._replace(has_system_role=False)
        about_format = re.search(r"response.format|schema|json_object|grammar", reply)
        if self._response_format(request) and (about_format or (may_guess and not sent)):
            return self._replace(formats_refused=self.formats_refused + 1)
        return self._replace(omitted=self.omitted | {sent[0]}) if may_guess and sent else None

    def without_format(self) -> "Dialect":
        return self._replace(formats_refused=len(FORMATS))

    def _response_format(self, request: ChatRequest) -> dict[str, Any] | None:
        if not request.schema or self.formats_refused >= len(FORMATS):
            return None
        if (kind := FORMATS[self.formats_refused]) != "json_schema":
            return {"type": kind}
        name, schema = request.schema
        return {"type": kind, "json_schema": {"name": name, "strict": True, "schema": schema}}
