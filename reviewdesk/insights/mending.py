"""The edit that mended a check, when it was not made where the check failed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from reviewdesk.comments.comment import Comment
from reviewdesk.diff.hunks import FileDiff
from reviewdesk.diff.skips import never_sent, skip_reason
from reviewdesk.diff.target import Target
from reviewdesk.limits import ANALYZED_BYTES
from reviewdesk.secrets import mask_file
from reviewdesk.store.reviews import ReviewStore

if TYPE_CHECKING:
    from reviewdesk.insights.repair import Repair

_MOST_FILES = 200


def remember_code(
    store: ReviewStore, target: Target, failing: Sequence[Comment], older: Sequence[Comment]
) -> None:
    """Keep the changed files as they read now, for as long as a failure on them may yet be mended."""
    stored, wanted = store.failed_on(), {comment.report.diff_digest for comment in older}
    kept = {basis: files for basis, files in stored.items() if basis in wanted}
    if failing and (files := _changed_files(target)) is not None:
        kept[failing[0].report.diff_digest or ""] = files
    if kept != stored:
        store.save_failed_on(kept)


def sole_edit(target: Target, then: dict[str, str]) -> tuple[str, "Repair"] | None:
    """The file and the edit, if just one small one was made. Of several, any may have been the cure."""
    from reviewdesk.insights.repair import only_edit

    if (now := _changed_files(target)) is None:
        return None
    texts = (
        (
            path,
            then[path] if path in then else mask_file(path, target.tree.read(path, "old") or ""),
            now[path] if path in now else mask_file(path, target.tree.read(path, "new") or ""),
        )
        for path in then | now
    )
    match [(path, old, new) for path, old, new in texts if old != new]:
        case [(path, old, new)] if repair := only_edit(old, new):
            return path, repair
        case _:
            return None


def _changed_files(target: Target) -> dict[str, str] | None:
    """None for a change that is too large to keep."""

    def matters(file: FileDiff) -> bool:
        return not (
            file.path.endswith((".md", ".rst")) or never_sent(file) or skip_reason(file, target.policy)
        )

    files: dict[str, str] = {}
    room = ANALYZED_BYTES
    for file in filter(matters, target.diff.files):
        text = target.tree.read(file.path, "new") or ""
        room -= len(text)
        if room < 0 or len(files) == _MOST_FILES:
            return None
        files[file.path] = mask_file(file.path, text)
    return files
