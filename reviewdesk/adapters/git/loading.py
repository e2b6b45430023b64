"""Loading a comparison as a target."""

from collections.abc import Iterator

from reviewdesk.adapters.disk import is_binary
from reviewdesk.adapters.git.changes import Changes
from reviewdesk.adapters.git.objects import GitTree
from reviewdesk.adapters.git.repository import Repository
from reviewdesk.adapters.git.revisions import Comparison, Revisions
from reviewdesk.core.diff import Diff, FileDiff
from reviewdesk.core.target import Target


def load_comparison(
    repository: Repository, revisions: Revisions, comparison: Comparison, team: str
) -> Iterator[Target]:
    changes = Changes(repository, comparison)
    # Git is at work now, so these imports cost no waiting.
    from reviewdesk.adapters.repository_config import PolicyReader
    from reviewdesk.core.patches.growth import growing
    from reviewdesk.core.patches.snapshot import SnapshotTree

    tree = GitTree(revisions.objects, comparison.old, comparison.new, repository.root)
    reader = PolicyReader(tree)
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
    )

    def batches() -> Iterator[list[FileDiff]]:
        for batch in changes.batches():
            reader.learn(batch)
            yield _unhidden(batch, changes, tree, reader.policy.binary)

    for diff, complete in growing(batches()):
        if complete:
            target = target._replace(
                checked_out=revisions.holds(comparison), problems=tuple(changes.problems)
            )
            revisions.objects.rest()
        shown = tree if comparison.is_committed else SnapshotTree(diff, tree)
        yield target._replace(diff=diff, complete=complete, tree=shown, policy=reader.policy)


def _unhidden(
    batch: list[FileDiff], changes: Changes, tree: GitTree, binary: tuple[str, ...]
) -> list[FileDiff]:
    """A change can have git call its code binary: by an attribute, or by slipping in a NUL byte."""
    from reviewdesk.core.skips import matches

    def is_hidden(file: FileDiff) -> bool:
        if not file.binary or (file.status != "added" and tree.read(file.old_path, "old") is None):
            return False
        new = b"" if file.status == "deleted" else tree.content(file.path, "new")
        if new is None or (is_binary(new) and (file.status == "added" or not _is_nearly_text(new))):
            return False
        return not (matches(binary, file.path) and matches(binary, file.old_path))

    if not (hidden := list(filter(is_hidden, batch))):
        return batch
    texts = {(file.path, file.status): file for file in changes.as_text(hidden)}
    return [texts.get((file.path, file.status), file) for file in batch]


def _is_nearly_text(content: bytes) -> bool:
    return 50 * content.count(b"\0") < len(content) and "\ufffd" not in content.decode(errors="replace")
