"""GitLab's positions in a diff: written for a new discussion, and read back as a thread."""

import re
from hashlib import sha1

from reviewdesk.diff.hunks import Side
from reviewdesk.diff.pull_request import Thread, ThreadReply
from reviewdesk.forge.gitlab.shapes import DiffRefs, GitLabDiscussion, GitLabNote, NotePosition
from reviewdesk.forge.interface import DiffPosition, LineCounters, Submission
from reviewdesk.forge.markdown import visible
from reviewdesk.forge.marks import mark_in
from reviewdesk.forge.thread_lines import FilesAtCommits
from reviewdesk.secrets import mask


def position_of(anchor: DiffPosition, submission: Submission) -> dict[str, object]:
    """An added line has only its new number, a removed one only its old, and an unchanged one needs both."""
    first, last = anchor.ends
    position: dict[str, object] = {
        "position_type": "text",
        "base_sha": submission.merge_base,
        "start_sha": submission.base,
        "head_sha": submission.commit,
        "old_path": anchor.old_path,
        "new_path": anchor.path,
        **({} if last.sign == "+" else {"old_line": last.old}),
        **({} if last.sign == "-" else {"new_line": last.new}),
    }
    if anchor.start_line:
        position["line_range"] = {
            "start": _range_end(anchor.path, first),
            "end": _range_end(anchor.path, last),
        }
    return position


def reply_of(note: GitLabNote) -> ThreadReply:
    user = note.author
    return ThreadReply(
        user.username, mask(visible(note.body)), note.created_at, note.id, None, user.is_bot, None
    )


def thread_of(
    discussion: GitLabDiscussion, now: DiffRefs, files: FilesAtCommits, best_effort: bool
) -> Thread | None:
    """None for a part of the general conversation."""
    notes = [note for note in discussion.notes if not note.system]
    if not notes or not (position := notes[0].position):
        return None
    first = notes[0]
    side: Side = "old" if position.old_line and not position.new_line else "new"
    line = position.old_line if side == "old" else position.new_line
    thread = Thread(
        discussion.id,
        position.new_path or position.old_path or "",
        line,
        side,
        tuple(map(reply_of, notes)),
        resolved=bool(first.resolved),
        by_bot=first.author.is_bot,
        start_line=_start_line(position, side, line),
        resolved_by=first.resolved_by.username if first.resolved_by else None,
        mark=mark_in(first.body),
    )
    path = (position.old_path if side == "old" else None) or thread.path
    then, latest = (position.base_sha, now.base_sha) if side == "old" else (position.head_sha, now.head_sha)
    if not (then and latest):
        return thread
    # A note comes without its code. It is fetched only for learning, or where the diff may not show it.
    if then != latest or (not best_effort and (thread.mark or thread.by_bot)):
        thread = thread._replace(code=files.code(thread, path, then))
    return files.followed(thread, path, then, latest)


def _range_end(path: str, line: LineCounters) -> dict[str, str]:
    digest = sha1(path.encode(errors="replace"), usedforsecurity=False).hexdigest()
    side = {"+": {"type": "new"}, "-": {"type": "old"}}.get(line.sign, {})  # An unchanged line has none.
    return {"line_code": f"{digest}_{line.old}_{line.new}", **side}


def _start_line(position: NotePosition, side: Side, last: int | None) -> int | None:
    start = position.line_range and position.line_range.start
    counters = re.search(r"_(\d{1,9})_(\d{1,9})\Z", (start and start.line_code) or "")
    first = int(counters[1 if side == "old" else 2]) if counters else 0
    return first if last and 0 < first < last else None
