"""One request to a model, and what can come back."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class Ask(NamedTuple):
    model: str
    system: str
    turns: Sequence[str]  # The user's and the model's, in turn.
    answer_tokens: int
    structured: bool = False  # Whether the answer must be a review's JSON.
    effort: Literal["low", "medium"] = "low"

    @property
    def text(self) -> str:
        return "\n\n".join([self.system, *self.turns])


class Allowance(NamedTuple):
    """What the server says about its limits. Zero means that it did not say."""

    tokens_a_minute: int = 0
    context: int = 0


class Completion(NamedTuple):
    text: str
    cut_off: bool
    seconds: float
    prompt_tokens: int
    cached_tokens: int
    completion_tokens: int
    allowance: Allowance = Allowance()


class Refusal(NamedTuple):
    kind: Literal[
        "too large",  # Split it; waiting never helps.
        "busy",  # Wait, and send it again.
        "faulty",  # The server stumbled; once more may do.
        "malformed",  # The model wrote something else than it was asked for.
        "model gone",  # Retired, unknown or used up for the day; another model may still serve.
        "final",  # Nothing will work until the user acts.
    ]
    text: str  # For the user: what failed and what to do. It holds no credential.
    wait: float = 0.0
    allowance: Allowance = Allowance()
    counted: int = 0  # The request's size in the server's own tokens, if it said.
