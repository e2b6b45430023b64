"""One review's half-written texts, each known by its purpose. Two open desks never hold the same one."""

from typing import Protocol


class Drafts(Protocol):
    typed: set[str]  # The purposes of those that were typed here, and neither used nor discarded.
    unwritten: dict[str, str]  # Those of them that the disk refused.

    def waiting(self) -> list[str]:
        """The purposes of those that no open desk holds."""

    def open(self, purpose: str) -> str | None:
        """This desk's draft, or else the newest that no desk holds, which becomes this one's."""

    def keep(self, purpose: str, text: str | None) -> None:
        """Return once it is on disk. None discards it."""

    def latest(self, purpose: str) -> str | None:
        """The newest, whoever holds it: for a command, which writes none of its own."""

    def used(self, purpose: str, text: str) -> None:
        """Discard what `latest` gave, unless it was edited since."""

    def close(self) -> None:
        """Leave this desk's drafts to the next."""
