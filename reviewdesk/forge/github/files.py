"""A pull request's diff: in one piece if GitHub will give it, else a page of files at a time."""

from collections.abc import Iterator, Sequence

from reviewdesk.diff.hunks import FileDiff, Hunk, Status
from reviewdesk.diff.pull_request import PullRef
from reviewdesk.diff.reader import parse
from reviewdesk.diff.skips import skip_reason
from reviewdesk.diff.target import Policy
from reviewdesk.errors import BadInput, Unavailable
from reviewdesk.forge.github.api import GitHubApi, Stalled
from reviewdesk.forge.github.pulls import pull_path
from reviewdesk.forge.github.refusals import Refused
from reviewdesk.forge.github.shapes import ChangedFile, PullJson
from reviewdesk.forge.interface import NoAnswer
from reviewdesk.limits import DIFF_BYTES, MB
from reviewdesk.text import counted

TOO_LARGE = "too large for GitHub to send"

_WHOLE_FILES, _WHOLE_LINES = 300, 20_000  # Past these GitHub answers 406.
_EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
_STATUSES: dict[str, Status] = {
    "added": "added",
    "removed": "deleted",
    "renamed": "renamed",
    "copied": "copied",
}


def read_files(api: GitHubApi, ref: PullRef, pull: PullJson) -> Iterator[Sequence[FileDiff]]:
    if whole := _whole_diff(api, ref, pull):
        yield whole
        return
    size = 0
    for page in api.pages(list[ChangedFile], f"{pull_path(ref)}/files"):
        size += sum(len(file.patch or "") for file in page)
        if size > DIFF_BYTES:
            raise Unavailable(f"The diff is over {DIFF_BYTES // MB} MB.")
        yield [_file(changed) for changed in page]


def shortfalls(files: Sequence[FileDiff], pull: PullJson, policy: Policy) -> Iterator[str]:
    """What GitHub left out that would have been reviewed."""
    advice = "Review the range in a clone to see all of it."
    if len(files) < pull.changed_files:
        yield f"GitHub sent only {len(files):,} of the {pull.changed_files:,} files. {advice}"
        return
    if withheld := [file.path for file in files if skip_reason(file, policy) == TOO_LARGE]:
        names = ", ".join(withheld[:3]) + (", …" if withheld[3:] else "")
        yield f"GitHub left out the lines of {counted(len(withheld), 'large file')} ({names}). {advice}"
    # In a list of files, a huge one can look just like a binary one. Only the totals tell.
    lacking = pull.additions + pull.deletions - sum(file.added + file.removed for file in files)
    if lacking > 0 and any(file.binary for file in files):
        yield f"GitHub left out {counted(lacking, 'changed line')} of files that it lists as binary. {advice}"


def hunks_of(patch: str) -> Sequence[Hunk]:
    """Read hunks that come without a file's header. Raises `BadInput` if they are cut off."""
    ended = patch if patch.endswith("\n") else patch + "\n"
    files = parse(f"diff --git a/f b/f\n--- a/f\n+++ b/f\n{ended}".encode(errors="replace")).files
    return files[0].hunks


def _whole_diff(api: GitHubApi, ref: PullRef, pull: PullJson) -> Sequence[FileDiff]:
    if pull.changed_files > _WHOLE_FILES or pull.additions + pull.deletions > _WHOLE_LINES:
        return ()
    try:
        files = parse(api.text(pull_path(ref), "application/vnd.github.diff").encode()).files
    except Stalled:
        raise
    except (Refused, NoAnswer, BadInput):  # 406 is documented; a slow diff also ends as 422 or 500.
        return ()
    return files if len(files) >= pull.changed_files else ()


def _file(changed: ChangedFile) -> FileDiff:
    status = _STATUSES.get(changed.status, "modified")
    old_path = changed.previous_filename or changed.filename
    file = FileDiff(changed.filename, old_path, status, added=changed.additions, removed=changed.deletions)
    if not changed.patch:
        if file.added or file.removed:
            return file._replace(withheld=TOO_LARGE)
        is_binary = changed.status in ("added", "removed", "modified") and changed.sha != _EMPTY_BLOB
        return file._replace(binary=is_binary)
    try:
        hunks = hunks_of(changed.patch)
    except BadInput:
        return file._replace(withheld=TOO_LARGE)
    added, removed = sum(hunk.added for hunk in hunks), sum(hunk.removed for hunk in hunks)
    if added + removed < file.added + file.removed:
        return file._replace(withheld=TOO_LARGE)
    return file._replace(hunks=hunks, added=added, removed=removed)
