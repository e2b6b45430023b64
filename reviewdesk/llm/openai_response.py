"""Reading a response in OpenAI's chat protocol, whole or streamed, with each server's quirks."""

import json
import re
from typing import Any, NamedTuple

import msgspec
from httpx import Headers

from reviewdesk.llm.client import ChatRequest, Completion, RateLimits, estimate_tokens

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "": 1}
_UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)
_CUT_OFF = ("length", "model_length", "max_tokens")
_BROKE_OFF = b'{"error": "the answer broke off"}'
_FILTERED = b'{"error": {"code": "content_filter", "message": "the answer was filtered"}}'


class _ContentPart(msgspec.Struct):
    type: str = "text"
    text: str = ""


class _ChatMessage(msgspec.Struct):
    content: str | list[_ContentPart] | None = None
    reasoning_content: Any = None
    reasoning: Any = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content if part.type not in ("thinking", "reasoning"))
        return self.content or ""

    @property
    def reasoning_text(self) -> str:
        reasoning_text = self.reasoning_content or self.reasoning
        return reasoning_text if isinstance(reasoning_text, str) else ""


class _ChatChoice(msgspec.Struct):
    message: _ChatMessage | None = None
    delta: _ChatMessage | None = None
    finish_reason: str | None = None


class _TokenCounts(NamedTuple):
    """None where the server gave no usable number. A bad count must not cost the answer."""

    prompt: int | None = None
    cached: int | None = None
    completion: int | None = None
    total: int | None = None
    cost: float | None = None  # OpenRouter says what it charged.

    @classmethod
    def of(cls, usage: dict[str, Any]) -> "_TokenCounts":
        details, cost = usage.get("prompt_tokens_details"), usage.get("cost")
        return cls(
            prompt=_count(usage.get("prompt_tokens")),
            cached=_count(details.get("cached_tokens")) if isinstance(details, dict) else None,
            completion=_count(usage.get("completion_tokens")),
            total=_count(usage.get("total_tokens")),
            cost=cost if isinstance(cost, int | float) and 0 <= cost < 1000 else None,
        )


class _Chunk(msgspec.Struct):
    """A whole completion, or one piece of a streamed one."""

    choices: list[_ChatChoice] | None = None
    usage: Any = None
    error: Any = None


class ResponseReader:
    """The body decides whether it is a stream: some servers answer a request for one with plain JSON."""

    def __init__(self) -> None:
        self._unread = bytearray()  # Of a stream, the unfinished line. Otherwise all of the body.
        self._is_stream = self._has_ended = self._has_message = False
        self._texts: list[str] = []
        self._reasoning: list[str] = []
        self._finish = ""
        self._usage = _TokenCounts()
        self._failure: bytes | None = None

    def feed(self, chunk: bytes) -> bool:
        """Return whether the model has written more. A server's keep-alive lines do not count."""
        self._unread += chunk
        if b"\n" not in chunk or re.match(rb"\s{0,99}[\[{<]", self._unread):
            return False
        body, _, rest = self._unread.rpartition(b"\n")
        if not (self._is_stream or re.search(rb"(?m)^(data|error):", body)):
            return False
        self._is_stream, self._unread = True, rest
        return sum(self._read_line(bytes(line)) for line in body.splitlines()) > 0

    def completion(self, request: ChatRequest, headers: Headers, seconds: float) -> Completion | None:
        """After the last chunk. None if the body is no completion; `failure` then holds the reason."""
        if self._is_stream:
            self._read_line(bytes(self._unread))
            if not (self._finish or self._has_ended):
                self._fail(_BROKE_OFF)
        else:
            self._read_event(bytes(self._unread))
        if self._failure or not self._has_message:
            return None
        text, reasoning_text = "".join(self._texts), "".join(self._reasoning)
        if request.schema and not text.strip() and self._finish == "stop" and _is_json(reasoning_text):
            text = reasoning_text  # LM Studio, under a schema.
        usage = self._usage
        prompt = estimate_tokens(request.text) if usage.prompt is None else usage.prompt
        written = estimate_tokens(text + reasoning_text) if usage.completion is None else usage.completion
        cached = usage.cached or 0
        if cached > prompt or usage.total == prompt + cached + written:  # It counts the two apart.
            prompt += cached
        if usage.prompt:  # Gemini counts its reasoning in the total alone.
            written = max(written, (usage.total or 0) - prompt)
        cut_off, limits = self._finish in _CUT_OFF, rate_limits_from(headers)
        # A cut-off answer's length is taken for the end of the window, so there an estimate will not do.
        is_counted = bool(usage.prompt) and not (cut_off and usage.completion is None)
        return Completion(text, cut_off, seconds, prompt, cached, written, limits, is_counted, usage.cost)

    @property
    def failure(self) -> bytes:
        return self._failure or bytes(self._unread)

    @property
    def has_only_reasoning(self) -> bool:
        """Whether the model finished, but the server reported all that it wrote as reasoning."""
        return any(self._reasoning) and not "".join(self._texts).strip() and self._finish not in _CUT_OFF

    def _read_line(self, line: bytes) -> bool:
        field, _, value = line.partition(b":")
        if field == b"error":
            self._fail(value)
        elif field == b"data" and value.strip() == b"[DONE]":
            self._has_ended = True
        elif field == b"data" and value.strip():
            return self._read_event(value)
        return False

    def _read_event(self, content: bytes) -> bool:
        try:
            event = msgspec.json.decode(content, type=_Chunk)
        except _UNREADABLE:
            self._fail(_BROKE_OFF if self._is_stream else content)
            return False
        choice = event.choices[0] if event.choices else _ChatChoice()
        if event.usage and isinstance(event.usage, dict):
            self._usage = _TokenCounts.of(event.usage)
        self._finish = (choice.finish_reason or self._finish).lower()
        if event.error:
            self._fail(content)
        elif self._finish in ("error", "content_filter"):
            self._fail(_BROKE_OFF if self._finish == "error" else _FILTERED)
        if not (message := choice.delta or choice.message):
            return False
        self._has_message = True
        self._texts.append(message.text)
        self._reasoning.append(message.reasoning_text)
        return bool(message.content or message.reasoning_text)

    def _fail(self, reason: bytes) -> None:
        self._failure = self._failure or reason


class _ListedModel(msgspec.Struct):
    id: str
    owned_by: Any = None
    created: Any = None
    root: Any = None
    meta: Any = None

    @property
    def version(self) -> str:
        """Ollama's date is the model's own; other servers give the present time."""
        meta = self.meta if isinstance(self.meta, dict) else {}
        owners = self.id.split("/")[:-1] if ":" in self.id else []  # As in hf.co/owner/name:tag.
        is_ollama = self.owned_by in ("library", *owners)
        facts = self.root, meta.get("n_params"), meta.get("size"), is_ollama and self.created
        return " ".join(map(str, filter(None, facts)))


class _ModelList(msgspec.Struct):
    data: list[_ListedModel]


def models_from(content: bytes) -> dict[str, str] | None:
    try:
        return {model.id: model.version for model in msgspec.json.decode(content, type=_ModelList).data}
    except _UNREADABLE:
        return None


def rate_limits_from(headers: Headers) -> RateLimits:
    limit, left = (_count(headers.get(f"x-ratelimit-{name}-tokens")) for name in ("limit", "remaining"))
    if limit is None:
        return RateLimits()
    spent = 0 if left is None else max(0, limit - left)
    return RateLimits(limit, 0, spent, seconds_in(headers.get("x-ratelimit-reset-tokens", "")))


def seconds_in(duration: str) -> float:
    """Such as "7", "250ms" or "2m59.56s"; zero for anything else."""
    part = r"([0-9]{1,9}(?:\.[0-9]{1,20})?)(ms|s|m|h|$)"
    if not re.fullmatch(f"(?:{part}){{1,4}}", duration):
        return 0
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(part, duration))


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text, strict=False), dict)
    except (ValueError, RecursionError):
        return False


def _count(value: object) -> int | None:
    """From 700, 700.0 or "700": a gateway may pass numbers on as floats or as text."""
    if type(value) not in (int, float, str) or not re.fullmatch(r"[0-9]{1,12}(\.[0-9]{1,20})?", str(value)):
        return None
    return count if (count := round(float(str(value)))) < 2**31 else None
