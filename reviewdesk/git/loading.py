"""Loading a comparison as a target."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from reviewdesk.diff.hunks import Diff, FileDiff, Side
from reviewdesk.diff.target import Target
from reviewdesk.git.changes import Changes
from reviewdesk.git.disk import is_binary
from reviewdesk.git.objects import GitTree
from reviewdesk.git.repository import Repository
from reviewdesk.git.revisions import Comparison, Revisions

if TYPE_CHECKING:
    from reviewdesk.git.filters import Filters


def load_comparison(
    repository: Repository, revisions: Revisions, comparison: Comparison, team: str
) -> Iterator[Target]:
    changes = Changes(repository, comparison)
    # Git is at work now, so these imports cost no waiting.
    from reviewdesk.diff.growth import growing
    from reviewdesk.diff.snapshot import SnapshotTree
    from reviewdesk.git.conversion import Converter
    from reviewdesk.git.filters import Filters, GuardedTree
    from reviewdesk.git.repository_config import PolicyReader

    tree = GitTree(revisions.objects, comparison.old, comparison.new, repository.root)
    reader = PolicyReader(tree)
    filters = Filters(repository, revisions.objects, comparison.old)
    content = lru_cache(maxsize=2)(tree.content)  # A binary file is looked at twice.
    converter = Converter(lambda file, side: content(file.path_on(side), side))
    title, description, author = revisions.story(comparison)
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
        encrypted=filters.hides,
    )

    def batches() -> Iterator[list[FileDiff]]:
        for batch in changes.batches():
            reader.learn(batch)
            files, hidden = [], []
            for file in _without_plain_text(batch, filters, on_disk=comparison.new is None):
                files.append(converter.convert(file))
                if files[-1].binary and _is_hidden(file, content, reader.policy.binary):
                    hidden.append(file)
            texts = {(file.path, file.status): converter.convert(file) for file in changes.as_text(hidden)}
            yield [texts.get((file.path, file.status), file) for file in files]

    for diff, complete in growing(batches()):
        if complete:
            target = target._replace(
                checked_out=revisions.holds(comparison), problems=tuple(changes.problems)
            )
            revisions.objects.rest()
        shown = GuardedTree(
            tree if comparison.is_committed else SnapshotTree(diff, tree), filters.hides_tracked
        )
        yield converter.applied(
            target._replace(diff=diff, complete=complete, tree=shown, policy=reader.policy)
        )


def _without_plain_text(batch: list[FileDiff], filters: "Filters", *, on_disk: bool) -> Iterator[FileDiff]:
    from reviewdesk.git.filters import withheld_if

    for file in batch:
        # An untracked file is read straight from the disk, so not even a global filter has run.
        file = withheld_if(
            filters.hides if on_disk and file.status == "added" else filters.hides_tracked, file
        )
        is_unchanged = filters.is_untouched if file.withheld == "encrypted" else filters.is_same_in_lfs
        if not (on_disk and is_unchanged(file)):
            yield file


def _is_hidden(file: FileDiff, content: Callable[[str, Side], bytes | None], binary: tuple[str, ...]) -> bool:
    """A change can have git call its code binary: by an attribute, or by slipping in a NUL byte."""
    from reviewdesk.diff.skips import matches

    old = b"" if file.status == "added" else content(file.old_path, "old")
    if old is None or is_binary(old):
        return False
    new = b"" if file.status == "deleted" else content(file.path, "new")
    if new is None or (is_binary(new) and (file.status == "added" or not _is_nearly_text(new))):
        return False
    return not (matches(binary, file.path) and matches(binary, file.old_path))


def _is_nearly_text(content: bytes) -> bool:
    return 50 * content.count(b"\0") < len(content) and "\ufffd" not in content.decode(errors="replace")
