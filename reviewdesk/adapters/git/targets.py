"""Targets that git compares."""

from collections.abc import Iterator
from itertools import chain

from reviewdesk.adapters.git.loading import load_comparison
from reviewdesk.adapters.git.repository import Repository
from reviewdesk.adapters.git.revisions import Comparison, Revisions
from reviewdesk.core.errors import BadInput
from reviewdesk.core.target import BRANCH, UNCOMMITTED, Target


def git_target(spec: str | None, staged: bool, repository: Repository, team: str) -> Iterator[Target]:
    if repository.absence:
        raise BadInput(repository.absence)
    revisions = Revisions(repository)
    comparison: Comparison | None
    if staged or spec == UNCOMMITTED:
        if not repository.root:
            raise BadInput("There is no working tree here. Name a commit or a range.")
        comparison = revisions.uncommitted(staged=staged)
    elif spec is None:
        return _first_with_changes(repository, revisions, team)
    else:
        comparison = revisions.against_base() if spec == BRANCH else revisions.named(spec)
    if comparison is None:
        raise BadInput("This branch is not ahead of a main branch. Name its base, as in 'release...HEAD'.")
    return load_comparison(repository, revisions, comparison, team)


def _first_with_changes(repository: Repository, revisions: Revisions, team: str) -> Iterator[Target]:
    empty: list[Target] = []
    for comparison in revisions.defaults():
        targets = load_comparison(repository, revisions, comparison, team)
        first = next(targets)
        if first.diff.files:
            return chain([first], targets)
        empty = [first]
    return iter(empty)
