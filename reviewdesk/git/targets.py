"""Targets that git compares."""

from collections.abc import Iterator
from itertools import chain

from reviewdesk.diff.target import ALL, BRANCH, UNCOMMITTED, Target
from reviewdesk.errors import BadInput
from reviewdesk.git.bases import BaseNotFetched, BaseNotFound
from reviewdesk.git.loading import load_comparison
from reviewdesk.git.repository import Repository
from reviewdesk.git.revisions import Comparison, Revisions


def git_target(spec: str | None, staged: bool, repository: Repository, team: str) -> Iterator[Target]:
    if repository.absence:
        raise BadInput(repository.absence)
    revisions = Revisions(repository)
    comparison: Comparison | None
    if staged or spec == UNCOMMITTED:
        if not repository.root:
            raise BadInput("There is no working tree here. Name a commit or a range.")
        comparison = revisions.uncommitted(staged=staged)
    elif spec is None or spec == ALL:
        return _default(repository, revisions, team, together=spec == ALL)
    else:
        comparison = revisions.against_base() if spec == BRANCH else revisions.named(spec)
    if comparison is None:
        raise BadInput("This branch is not ahead of a main branch. Name its base, as in 'release...HEAD'.")
    return _load(repository, revisions, comparison, team)


def _default(repository: Repository, revisions: Revisions, team: str, *, together: bool) -> Iterator[Target]:
    """The uncommitted changes, else the branch, else the last commit. `together` joins the first two."""

    def peek(comparison: Comparison) -> tuple[Target, Iterator[Target]]:
        """Load until it is known whether there is a change to read."""
        targets = _load(repository, revisions, comparison, team)
        first = next(target for target in targets if target.complete or _has_changes(target))
        return first, chain([first], targets)

    if not revisions.head:
        return _load(repository, revisions, revisions.uncommitted(), team)
    work, work_targets = peek(revisions.uncommitted()) if repository.root else (None, iter(()))
    is_dirty = work is not None and _has_changes(work)
    if is_dirty and not together:
        return work_targets
    try:
        branch, warning = revisions.against_base(), ""
    except BaseNotFound as error:
        if together or isinstance(error, BaseNotFetched):
            raise
        branch, warning = None, f"Only the last commit is reviewed. {error}"
    if branch:
        both = branch._replace(label=f"{branch.label} and uncommitted changes", new=None)
        for comparison in (both, branch) if is_dirty else (branch,):
            first, targets = peek(comparison)
            if first.diff.files:
                return targets
    if work and work.diff.files:
        return work_targets
    last = revisions.named("HEAD")._replace(label=f"last commit {revisions.head.id[:7]}")
    return (target.with_warning(warning) for target in _load(repository, revisions, last, team))


def _has_changes(target: Target) -> bool:
    """Without its filter, git may take an encrypted file for changed when it was only touched."""
    return any(file.withheld != "encrypted" for file in target.diff.files)


def _load(
    repository: Repository, revisions: Revisions, comparison: Comparison, team: str
) -> Iterator[Target]:
    for target in load_comparison(repository, revisions, comparison, team):
        yield target._replace(base_files=lambda folder: repository.files_at(comparison.old, folder))
