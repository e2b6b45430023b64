"""The body of a request, less whatever this server has refused."""

import re
from typing import Any, NamedTuple

from reviewdesk.llm.client import ChatRequest
from reviewdesk.sources.model.answer_parser import SCHEMA

TEMPERATURE = 0.3  # Without one, Ollama uses 1.0. At zero, reasoning models go round in circles.

_FORMATS = (
    {"type": "json_schema", "json_schema": {"name": "review", "strict": True, "schema": SCHEMA}},
    {"type": "json_object"},
)
# The fields that a request can do without, the most dispensable first, and how a refusal speaks of each.
_OPTIONAL = {
    "reasoning_effort": r"reasoning|effort|think",
    "temperature": r"temperature",
    "stream_options": r"stream_?options|include_usage",
    "stream": r"\bstream(ing)?\b",
}


class Dialect(NamedTuple):
    length_field: str = "max_tokens"
    omitted: frozenset[str] = frozenset()  # Of the optional fields.
    formats_refused: int = 0
    has_system_role: bool = True
    may_cut_prompt: bool = True  # Whether it may drop a part of a long prompt, where others refuse it.

    def body(self, ask: ChatRequest) -> dict[str, Any]:
        turns: list[str] = list(ask.turns)
        messages = [{"role": "system", "content": ask.system}]
        if not self.has_system_role:
            messages, turns[0] = [], f"{ask.system}\n\n{turns[0]}"
        messages += [{"role": ("user", "assistant")[at % 2], "content": it} for at, it in enumerate(turns)]
        body = {"model": ask.model, "messages": messages, self.length_field: ask.answer_tokens}
        body |= {"reasoning_effort": ask.effort, "temperature": TEMPERATURE}
        if "stream" not in self.omitted:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        if self._has_format(ask):
            body["response_format"] = _FORMATS[self.formats_refused]
        return {name: value for name, value in body.items() if name not in self.omitted}

    def after(self, ask: ChatRequest, complaint: str, may_guess: bool) -> "Dialect | None":
        """What to try after a complaint in small letters, which may name nothing that we know."""
        complaint = complaint.replace(ask.model.lower(), "") if "think" in ask.model.lower() else complaint
        if self.length_field == "max_tokens" and "max_completion_tokens" in complaint:
            return self._replace(length_field="max_completion_tokens")
        sent = [field for field in _OPTIONAL if field in self.body(ask)]
        if named := [field for field in sent if re.search(_OPTIONAL[field], complaint)]:
            return self._replace(omitted=self.omitted | {named[0]})
        if self.has_system_role and re.search(r"system.{0,20}(role|message)|role.{0,20}system", complaint):
            return self._replace(has_system_role=False)
        about_format = re.search(r"response.format|schema|json_object|grammar", complaint)
        if self._has_format(ask) and (about_format or (may_guess and not sent)):
            return self._replace(formats_refused=self.formats_refused + 1)
        return self._replace(omitted=self.omitted | {sent[0]}) if may_guess and sent else None

    def without_format(self) -> "Dialect":
        return self._replace(formats_refused=len(_FORMATS))

    def _has_format(self, ask: ChatRequest) -> bool:
        return ask.structured and self.formats_refused < len(_FORMATS)


# Groq does not stream under a schema, and is fast enough without.
GROQ = Dialect("max_completion_tokens", omitted=frozenset({"stream"}), may_cut_prompt=False)
