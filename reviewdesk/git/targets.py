"""Loading the targets that git compares: uncommitted changes, a branch, a commit or a range."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import chain

from reviewdesk.diff.file_types import language_of
from reviewdesk.diff.hunks import Diff, FileDiff, Side
from reviewdesk.diff.target import ALL, BRANCH, UNCOMMITTED, Target, partial_diffs
from reviewdesk.errors import BadInput
from reviewdesk.git.changes import GitDiff
from reviewdesk.git.disk import is_binary, is_nearly_text
from reviewdesk.git.filters import GitFilters, withheld_if
from reviewdesk.git.objects import GitRepo
from reviewdesk.git.repository import LocalRepository
from reviewdesk.git.revisions import Comparison, Revisions


def git_target(spec: str | None, staged: bool, repository: LocalRepository, team: str) -> Iterator[Target]:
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
    return load_comparison(repository, revisions, comparison, team)


def _default(
    repository: LocalRepository, revisions: Revisions, team: str, *, together: bool
) -> Iterator[Target]:
    """The uncommitted changes, else the branch, else the last commit. `together` joins the first two."""

    def peek(comparison: Comparison) -> tuple[Target, Iterator[Target]]:
        """Load until it is known whether there is a change to read."""
        targets = load_comparison(repository, revisions, comparison, team)
        first = next(target for target in targets if target.complete or _has_changes(target))
        return first, chain([first], targets)

    if not revisions.head:
        return load_comparison(repository, revisions, revisions.uncommitted(), team)
    work, work_targets = peek(revisions.uncommitted()) if repository.root else (None, iter(()))
    is_dirty = work is not None and _has_changes(work)
    if is_dirty and not together:
        return work_targets
    from reviewdesk.git.base_branch import BaseNotFetched, BaseNotFound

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
    return (target.with_warning(warning) for target in load_comparison(repository, revisions, last, team))


def _has_changes(target: Target) -> bool:
    """Without its filter, git may take an encrypted file for changed when it was only touched."""
    return any(file.withheld != "encrypted" for file in target.diff.files)


def load_comparison(
    repository: LocalRepository, revisions: Revisions, comparison: Comparison, team: str
) -> Iterator[Target]:
    changes = GitDiff(repository, comparison)
    # Git is at work now, so these imports cost no waiting.
    from reviewdesk.git.conversion import TextConverter
    from reviewdesk.git.policy import PolicyReader

    open_repo = partial(GitRepo, revisions.objects, comparison.old, comparison.new, repository.root)
    current = open_repo()
    reader = PolicyReader(current)
    filters = GitFilters(repository, revisions.objects, comparison.old)
    content = lru_cache(maxsize=2)(current.content)  # A binary file is looked at twice.
    converter = TextConverter(lambda file, side: content(file.path_on(side), side))
    title, description, author = revisions.description(comparison)
    target = Target(
        comparison.label,
        team,
        revisions.identity(comparison),
        Diff(),
        title=title,
        description=description,
        author=author,
        root=repository.root,
        checked_out=comparison.new is None,
        base_files=partial(repository.files_at, comparison.old),
        encrypted=filters.hides,
    )

    def batches() -> Iterator[list[FileDiff]]:
        for batch in changes.batches():
            reader.learn(batch)
            files, hidden = [], []
            for file in _without_plain_text(batch, filters, on_disk=comparison.new is None):
                files.append(converter.convert(file))
                if files[-1].binary and _is_text_called_binary(file, content, reader.policy.binary):
                    hidden.append(file)
            texts = {(file.path, file.status): converter.convert(file) for file in changes.as_text(hidden)}
            yield [texts.get((file.path, file.status), file) for file in files]

    for diff, complete in partial_diffs(batches()):
        if complete:
            target = target._replace(
                checked_out=revisions.holds(comparison), problems=tuple(changes.problems)
            )
            revisions.objects.close()
        uncommitted = None if comparison.is_committed else diff
        repo = open_repo(uncommitted=uncommitted, is_encrypted=filters.is_encrypted_in_diff)
        yield converter.applied(
            target._replace(diff=diff, complete=complete, repo=repo, policy=reader.policy)
        )


def _without_plain_text(batch: list[FileDiff], filters: GitFilters, *, on_disk: bool) -> Iterator[FileDiff]:
    for file in batch:
        # An untracked file is read straight from the disk, so not even a global filter has run.
        file = withheld_if(
            filters.hides if on_disk and file.status == "added" else filters.is_encrypted_in_diff, file
        )
        is_unchanged = filters.is_untouched if file.withheld == "encrypted" else filters.is_same_in_lfs
        if not (on_disk and is_unchanged(file)):
            yield file


def _is_text_called_binary(
    file: FileDiff, content: Callable[[str, Side], bytes | None], binary: tuple[str, ...]
) -> bool:
    """A change can have git call its code binary: by an attribute, or by slipping in a NUL byte."""
    from reviewdesk.diff.skips import matches

    old = b"" if file.status == "added" else content(file.old_path, "old")
    if old is None or is_binary(old):
        return False
    new = b"" if file.status == "deleted" else content(file.path, "new")
    may_be_code = file.status != "added" or language_of(file.path)
    if new is None or (is_binary(new) and not (may_be_code and is_nearly_text(new))):
        return False
    return not (matches(binary, file.path) and matches(binary, file.old_path))
