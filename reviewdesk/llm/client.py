"""One request to a model, and what can come back."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from reviewdesk.secrets import Masked

# Each server has a tokenizer of its own, so sizes are estimates that lean high, and refusals correct them.
BYTES_PER_TOKEN = 3.5
CUT_MARK = " …"

Effort = Literal["low", "medium"]  # How long a reasoning model thinks.


class ChatRequest(NamedTuple):
    model: str
    system: Masked
    turns: Sequence[Masked]  # The user's and the model's, in turn.
    answer_tokens: int
    structured: bool = False  # Whether the answer must be a review's JSON.
    effort: Effort = "low"

    @property
    def text(self) -> str:
        return "\n\n".join([self.system, *self.turns])

    @property
    def tokens(self) -> int:
        """What a server counts against its limits before it starts."""
        return estimate_tokens(self.text) + self.answer_tokens


class RateLimits(NamedTuple):
    """What the server says about its limits. Zero means that it did not say."""

    tokens_a_minute: int = 0
    context: int = 0
    spent: int = 0  # Of this minute's tokens.
    refilled_in: float = 0.0  # Seconds until they are all back.


class Completion(NamedTuple):
    text: str
    cut_off: bool
    seconds: float
    prompt_tokens: int
    cached_tokens: int
    completion_tokens: int
    allowance: RateLimits = RateLimits()
    is_counted: bool = False  # Whether the tokens are the server's own count, not our estimate.


ProviderErrorKind = Literal[
    "too large",  # Split it; waiting never helps.
    "busy",  # Wait, and send it again.
    "faulty",  # The server stumbled; once more may do.
    "malformed",  # The model wrote something other than what it was asked for.
    "filtered",  # A content filter objects to something in this request; others may pass.
    "declined",  # The server will not take this request, for a reason that we do not know.
    "model gone",  # Retired, unknown or used up for the day; another model may still serve.
    "final",  # Nothing will work until the user acts.
]


class ProviderError(NamedTuple):
    kind: ProviderErrorKind
    text: str  # For the user: what failed and what to do. It holds no credential.
    wait: float = 0.0
    allowance: RateLimits = RateLimits()
    counted: int = 0  # The request's size in the server's own tokens, if it said.
    unused: Completion | None = None  # An answer that was paid for, though the request did not fit.


def estimate_tokens(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def truncate_to_tokens(text: str, tokens: int) -> str:
    """As much of the text's start as fits. Mask first: half a secret no longer looks like one."""
    if estimate_tokens(text) <= tokens:
        return text
    kept = text.encode(errors="replace")[: max(0, int(tokens * BYTES_PER_TOKEN) - len(CUT_MARK.encode()))]
    return kept.decode(errors="ignore").rstrip() + CUT_MARK


class LLMClient(Protocol):
    async def complete(self, ask: ChatRequest) -> Completion | ProviderError:
        """Get one answer, in bounded time. Whatever goes wrong comes back as a refusal."""

    async def models(self) -> Mapping[str, str]:
        """The models on offer, each with whatever tells it from another of its name. Raises `Unavailable`."""

    async def aclose(self) -> None: ...
