"""Finds a comment by its id alone, from any folder, with the log and the person that a decision needs."""

from functools import cached_property
from typing import NamedTuple

from reviewdesk.comments.comment import Comment
from reviewdesk.comments.records import Decision, storable
from reviewdesk.config import Config
from reviewdesk.errors import BadInput, Unavailable
from reviewdesk.git.repository import Repository
from reviewdesk.review.targets import current_team
from reviewdesk.store.cache import Cache
from reviewdesk.store.log.log import Log, every_log, open_log
from reviewdesk.store.reviews import Located, locate


class FoundComment(NamedTuple):
    log: Log
    person: str
    review: str
    comment: Comment
    change_author: str | None


class CommentFinder:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._cache = Cache(config.home)
        self._here = Repository(".")
        self._logs: dict[str, Log] = {}

    def find(self, comment_id: str) -> FoundComment:
        name = storable(comment_id)
        if seen := locate(self._cache, name):
            return FoundComment(
                self._log(seen.team), self._person(seen), seen.review, seen.comment, seen.change_author
            )
        # The cache may forget, but a decided comment is also in its team's log.
        for log in self._readable_logs:
            if made := [record for record in log.about(name) if isinstance(record, Decision)]:
                last = made[-1]
                return FoundComment(
                    log, self._here.person, last.review, last.comment.as_comment(), last.change_author
                )
        raise BadInput(f"No comment has the id '{name[:40]}'. 'reviewdesk review' prints each comment's id.")

    def _log(self, team: str) -> Log:
        if team not in self._logs:
            self._logs[team] = open_log(self._config, team)
        return self._logs[team]

    def _person(self, seen: Located) -> str:
        """Git's email differs from one repository to the next. Away from the team's, it is the reviewer's."""
        if seen.person == self._here.person or (self._here.common and seen.team == self._team_here):
            return self._here.person
        return seen.person

    @cached_property
    def _team_here(self) -> str:
        return current_team(self._config)

    @cached_property
    def _readable_logs(self) -> list[Log]:
        """One team's log from a newer release is no reason to leave the others unsearched."""
        logs, refusals = [], []
        for log in every_log(self._config.home):
            try:
                log.totals()
                logs.append(log)
            except Unavailable as refusal:
                refusals.append(refusal)
        if refusals and not logs:
            raise refusals[0]
        return logs
