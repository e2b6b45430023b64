"""A language model's server, and the short exchanges that other features have with it."""

from collections.abc import Sequence
from typing import Protocol

from reviewdesk.core.chat import Ask, Completion, Refusal
from reviewdesk.core.events import Usage


class Chat(Protocol):
    @property
    def url(self) -> str:
        """The address, without credentials."""

    async def connect(self) -> None:
        """Load the client library off the event loop. It makes no request, and `complete` calls it too."""

    async def complete(self, ask: Ask) -> Completion | Refusal:
        """Make one request, in bounded time. Whatever goes wrong comes back as a refusal."""

    async def models(self) -> list[str]:
        """The models on offer. Raises `Unavailable`."""

    async def aclose(self) -> None:
        """Drop the connections. The next request opens new ones."""


class Assistant(Protocol):
    @property
    def url(self) -> str:
        """Where the text goes: the caller asks `may_send` about it first."""

    async def answer(self, instructions: str, turns: Sequence[str]) -> tuple[str, Usage]:
        """Answer the last of the turns, which alternate from the user's first. Raises `Unavailable`.

        It masks what it sends and what it returns, and shortens turns that the model has no room for.
        """
