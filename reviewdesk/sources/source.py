"""What makes findings."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import NamedTuple, Protocol

from reviewdesk.diff.target import Target
from reviewdesk.events import Confirm, SourceEvent
from reviewdesk.rules.prompt_memory import PromptMemory
from reviewdesk.rules.rule import Rule


class SourceContext(NamedTuple):
    target: Target
    briefing: Callable[[], Awaitable[PromptMemory]]  # Late, so that recall delays only who needs it.
    may_send: Confirm  # Takes an address; asks the first time that the team's code would go there.
    confirm: Confirm  # Takes a question. Without a screen the answer is no.
    rules: Sequence[Rule] | None = None  # The briefing's, as far as they are known without a recall.


class Source(Protocol):
    @property
    def name(self) -> str: ...

    def review(self, assignment: SourceContext) -> AsyncIterator[SourceEvent]:
        """Report findings in batches, as they come. A raised `DeskError` becomes a problem."""
