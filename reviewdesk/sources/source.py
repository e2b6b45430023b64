"""The interface of a source: anything that reviews a target and reports findings."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import NamedTuple, Protocol

from reviewdesk.config import Config
from reviewdesk.diff.target import Target
from reviewdesk.events import Confirm, SourceEvent
from reviewdesk.rules.rule import PromptMemory, Rule
from reviewdesk.store.cache import Cache


class SourceContext(NamedTuple):
    """What a source is given for one review."""

    target: Target
    briefing: Callable[[], Awaitable[PromptMemory]]  # A function, so only a source that needs it waits.
    may_send: Confirm  # Takes a URL. Asks the user the first time that the team's code would go there.
    confirm: Confirm  # Takes a question. Without a screen the answer is no.
    rules: Sequence[Rule] | None = None  # The team's rules, if they are known without asking Hindsight.


class Source(Protocol):
    @property
    def name(self) -> str:
        """Stored with each comment. It also selects the source's row in `comments/traits.py`."""

    def review(self, context: SourceContext, /) -> AsyncIterator[SourceEvent]:
        """Report findings in batches, as they come. A raised `DeskError` is shown as a problem."""


class SourceSetup(NamedTuple):
    """The settings and command-line options that decide which sources run, and how."""

    config: Config
    cache: Cache
    cwd: str = "."
    findings: Source | None = None  # From `findings_source`. It is made only once, as it may read a pipe.
    check: Sequence[str] = ()
    no_model: bool = False
    no_analyzers: bool = False
    fresh: bool = False
    dry_run: bool = False
