"""The chat protocol's JSON, with the differences that servers have in it."""

import re
from typing import Any, NamedTuple

import msgspec
from httpx import Headers

from reviewdesk.core.model.chat import Allowance, Ask, Completion, tokens_in
from reviewdesk.core.model.reply import SCHEMA

_FORMATS = (
    {"type": "json_schema", "json_schema": {"name": "review", "strict": True, "schema": SCHEMA}},
    {"type": "json_object"},
)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "": 1}


class Dialect(NamedTuple):
    """What this server has refused so far."""

    length_field: str = "max_tokens"
    formats_refused: int = 0
    has_system_role: bool = True

    def body(self, ask: Ask) -> dict[str, Any]:
        turns = list(ask.turns)
        messages = [{"role": "system", "content": ask.system}]
        if not self.has_system_role:
            messages, turns[0] = [], f"{ask.system}\n\n{turns[0]}"
        messages += [{"role": ("user", "assistant")[at % 2], "content": it} for at, it in enumerate(turns)]
        body = {"model": ask.model, "messages": messages, self.length_field: ask.answer_tokens}
        if ask.structured and self.formats_refused < len(_FORMATS):
            body["response_format"] = _FORMATS[self.formats_refused]
        return body

    def after(self, ask: Ask, complaint: str, blind: bool) -> "Dialect | None":
        """What to try after a complaint. `blind` allows a guess when it names nothing that we know."""
        complaint = complaint.lower()
        if self.length_field == "max_tokens" and "max_completion_tokens" in complaint:
            return self._replace(length_field="max_completion_tokens")
        if self.has_system_role and re.search(r"system.{0,20}(role|message)|role.{0,20}system", complaint):
            return self._replace(has_system_role=False)
        about_format = blind or re.search(r"response.format|schema|json_object|grammar", complaint)
        if ask.structured and about_format and self.formats_refused < len(_FORMATS):
            return self._replace(formats_refused=self.formats_refused + 1)
        return None


class _Text(msgspec.Struct):
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Text] | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Details(msgspec.Struct):
    cached_tokens: int | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _Details | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class _Model(msgspec.Struct):
    id: str


class _Models(msgspec.Struct):
    data: list[_Model]


def completion_from(content: bytes, headers: Headers, ask: Ask, seconds: float) -> Completion | None:
    """None for what is no completion. A server that counts no tokens gets our estimate."""
    try:
        body = msgspec.json.decode(content, type=_Completion)
        choice = body.choices[0]
    except (msgspec.DecodeError, UnicodeError, RecursionError, IndexError):
        return None
    said, usage = choice.message.content or "", body.usage or _Usage()
    text = said if isinstance(said, str) else "".join(part.text for part in said)
    prompt = _count(usage.prompt_tokens, tokens_in(ask.text))
    cached = min(prompt, _count((usage.prompt_tokens_details or _Details()).cached_tokens, 0))
    cut_off = choice.finish_reason in ("length", "content_filter", "error")
    answer = _count(usage.completion_tokens, tokens_in(text))
    return Completion(text, cut_off, seconds, prompt, cached, answer, allowance_from(headers))


def models_from(content: bytes) -> list[str] | None:
    try:
        return [model.id for model in msgspec.json.decode(content, type=_Models).data]
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def allowance_from(headers: Headers) -> Allowance:
    limit, left = (headers.get(f"x-ratelimit-{name}-tokens", "") for name in ("limit", "remaining"))
    if not re.fullmatch(r"[0-9]{1,12}", limit):
        return Allowance()
    spent = max(0, int(limit) - int(left)) if re.fullmatch(r"[0-9]{1,12}", left) else 0
    return Allowance(int(limit), 0, spent, seconds_in(headers.get("x-ratelimit-reset-tokens", "")))


def seconds_in(duration: str) -> float:
    """Such as "7", "250ms" or "2m59.56s"; zero for anything else."""
    part = r"([0-9]{1,9}(?:\.[0-9]{1,9})?)(ms|s|m|h|$)"
    if not re.fullmatch(f"(?:{part}){{1,4}}", duration):
        return 0
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(part, duration))


def _count(stated: int | None, estimate: int) -> int:
    return stated if stated is not None and 0 <= stated < 2**31 else estimate
