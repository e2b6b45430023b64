"""A language model's server, and the short exchanges that other features have with it."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from reviewdesk.events import Usage
from reviewdesk.llm.messages import Ask, Completion, Refusal


class Chat(Protocol):
    async def complete(self, ask: Ask) -> Completion | Refusal:
        """Get one answer, in bounded time. Whatever goes wrong comes back as a refusal."""

    async def models(self) -> Mapping[str, str]:
        """The models on offer, each with whatever tells it from another of its name. Raises `Unavailable`."""

    async def aclose(self) -> None: ...


class Assistant(Protocol):
    @property
    def url(self) -> str:
        """Where the text goes: the caller asks `may_send` about it first."""

    async def answer(self, instructions: str, turns: Sequence[str]) -> tuple[str, Usage]:
        """Answer the last of the turns, which alternate from the user's first. Raises `Unavailable`.

        It masks what it sends and what it returns, and shortens turns that the model has no room for.
        """
