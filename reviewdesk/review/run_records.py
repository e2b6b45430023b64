"""What the log is told about a review's runs: each request, and each comment that the gate held."""

from collections.abc import Iterable

from reviewdesk.comments.comment import Comment
from reviewdesk.comments.records import CommentSnapshot, RequestCost, RunRecord
from reviewdesk.events import Usage


class RunRecorder:
    def __init__(self) -> None:
        self.usage: list[Usage] = []
        self._recorded = 0  # How many entries of `usage` are in the log.
        self._held: set[str] = set()  # The comments that the log already counts as held.

    def count_as_recorded(self, comments: Iterable[Comment]) -> None:
        self._held.update(comment.id for comment in comments if comment.state == "held")

    def next_record(self, person: str, review: str, comments: Iterable[Comment]) -> RunRecord | None:
        """The requests since the last one, and what the gate holds for the first time."""
        usage, self._recorded = self.usage[self._recorded :], len(self.usage)
        newly_held = [each for each in comments if each.state == "held" and each.id not in self._held]
        self.count_as_recorded(newly_held)
        requests = tuple(RequestCost(*each) for each in usage)
        held = tuple(map(CommentSnapshot.of, newly_held))
        return RunRecord(by=person, review=review, requests=requests, held=held) if requests or held else None
