"""`LLMClient`, which every provider implements: one request to a model, and what can come back."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from reviewdesk.secrets import Masked

# Each server has its own tokenizer, so sizes are estimates that lean high. A "too large" error corrects them.
BYTES_PER_TOKEN = 3.5
CUT_MARK = " …"

_REASONING_TAG = r"(?:\w{1,9}:)?(?:think|thinking|thought|reasoning)"
_REASONING_START = rf"(?im)^[ \t]{{0,9}}(?:<{_REASONING_TAG}>|\[think\])"
# Code under review may hold such a tag too, so a JSON value or a quotation that has it is passed over.
_REASONING_END = (
    r'(?is)"\s{0,9}:\s{0,9}"(?:[^"\\]|\\.)*+"(?=\s{0,99}[,}])|`[<\[]/\w{1,9}[>\]]`'
    rf"|(?P<tag></{_REASONING_TAG}>|\[/think\]|<\|channel\|>final<\|message\|>)"
)

Effort = Literal["low", "medium"]  # How long a reasoning model thinks.


class AnswerSchema(NamedTuple):
    name: str
    json_schema: Mapping[str, object]


class ChatRequest(NamedTuple):
    model: str
    system: Masked
    turns: Sequence[Masked]  # The user's and the model's messages, alternating, the user's first.
    answer_tokens: int
    schema: AnswerSchema | None = None  # Not every server enforces it, so describe it in the prompt too.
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

    tokens_per_minute: int = 0
    context: int = 0  # The size of the model's context window.
    spent: int = 0  # Of this minute's tokens.
    refilled_in: float = 0.0  # Seconds until they are all back.


class Completion(NamedTuple):
    text: str
    cut_off: bool
    seconds: float
    prompt_tokens: int
    cached_tokens: int
    completion_tokens: int
    limits: RateLimits = RateLimits()
    is_counted: bool = False  # Whether the tokens are the server's own count, not our estimate.
    cost: float | None = None  # In dollars, if the server or the program said.


ProviderErrorKind = Literal[
    "too large",  # Send less; waiting never helps.
    "rate limited",  # Wait, and send it again.
    "server error",  # A second try may work.
    "malformed",  # The model wrote something other than what it was asked for.
    "filtered",  # A content filter objects to something in this request; others may pass.
    "bad request",  # The server will not take this request, for a reason that we do not know.
    "model unavailable",  # Retired, unknown or used up for the day; another model may still work.
    "fatal",  # Nothing will work until the user acts.
]


class ProviderError(NamedTuple):
    """Returned, not raised: most of them only decide what is sent next."""

    kind: ProviderErrorKind
    text: str  # For the user: what failed and what to do. It holds no credential.
    wait: float = 0.0  # Seconds, if the server said.
    limits: RateLimits = RateLimits()
    counted: int = 0  # The request's size in the server's own tokens, if it said.
    discarded: Completion | None = None  # An answer that was paid for, though the request did not fit.


class LLMClient(Protocol):
    """Hides a server's or a program's wire format and errors. Waiting and retrying are `RetryLoop`'s job."""

    async def complete(self, request: ChatRequest) -> Completion | ProviderError:
        """Get one answer, in bounded time. It raises nothing."""

    async def models(self) -> Mapping[str, str]:
        """Each available model's name and its version, which may be empty. Raises `Unavailable`."""

    async def aclose(self) -> None: ...


class ServerNames(NamedTuple):
    """What error messages call a server, and the settings that they tell the user to check."""

    name: str
    key_setting: str
    url_setting: str


class Endpoint(NamedTuple):
    """What a client is made from."""

    address: str  # As configured: it may hold a password, so it is never shown.
    key: str
    timeout: float
    names: ServerNames


def estimate_tokens(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def truncate_to_tokens(text: str, tokens: int) -> str:
    """As much of the text's start as fits. Mask first: half a secret no longer looks like one."""
    if estimate_tokens(text) <= tokens:
        return text
    kept = text.encode(errors="replace")[: max(0, int(tokens * BYTES_PER_TOKEN) - len(CUT_MARK.encode()))]
    return kept.decode(errors="ignore").rstrip() + CUT_MARK


def strip_reasoning(text: str) -> str:
    """Some servers leave a model's reasoning in front of its answer, with or without its opening tag."""
    ends = [match.end() for match in re.finditer(_REASONING_END, text) if match["tag"]]
    text = text[max(ends, default=0) :].strip()
    unfinished = re.search(_REASONING_START, text)
    return text[: unfinished.start()].strip() if unfinished else text
