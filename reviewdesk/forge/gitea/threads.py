"""Threads from Gitea's review comments. It has no threads of its own, only comments at the same place."""

import re
from collections.abc import Iterable

from reviewdesk.diff.hunks import Side
from reviewdesk.diff.pull_request import RepoRef, Thread, ThreadReply
from reviewdesk.forge.gitea.shapes import GiteaComment, GiteaPull, account
from reviewdesk.forge.markdown import visible
from reviewdesk.forge.marks import answered_in, mark_in, reply_mark
from reviewdesk.forge.thread_lines import FilesAtCommits, code_in_hunk, outdated, side_of_hunk
from reviewdesk.secrets import mask


def place_of(comment: GiteaComment) -> tuple[str, Side, int]:
    if comment.original_position:
        return comment.path, "old", comment.original_position
    return comment.path, "new", comment.position


def grouped(comments: Iterable[GiteaComment]) -> list[list[GiteaComment]]:
    """A comment answers the latest thread at its place and code, unless a mark of ours says otherwise."""
    threads: dict[int, list[GiteaComment]] = {}
    latest: dict[tuple[object, ...], int] = {}
    for comment in sorted(comments, key=lambda comment: comment.id):
        path, side, line = place_of(comment)
        # After a push the same number is another line. A reply in the browser copies its thread's hunk.
        place = path, side, line, *side_of_hunk(comment.diff_hunk, side)[-1:]
        if (answered := answered_in(comment.body)) in threads:
            threads[answered].append(comment)
            latest.setdefault(place, answered)
        elif (
            place in latest
            and not mark_in(comment.body)
            and not _is_another_finding(comment, threads[latest[place]])
        ):
            threads[latest[place]].append(comment)
        else:
            latest[place], threads[comment.id] = comment.id, [comment]
    return list(threads.values())


def reply_text(body: str, number: int, link: str) -> str:
    """For a reply that Gitea will not show right below the comment that it answers."""
    return f"{body}\n\n<sub>In reply to {link}</sub>\n\n{reply_mark(number)}"


def reply_of(comment: GiteaComment) -> ThreadReply:
    text = re.sub(r"\n\n<sub>In reply to \S+</sub>(?=\n\n<!-- [^\n]+\Z)", "", comment.body)
    user, body = account(comment.user), mask(visible(text))
    return ThreadReply(user.login, body, comment.created_at, comment.id, None, user.is_bot, None)


def thread_of(
    comments: list[GiteaComment], reviewed: str, repo: RepoRef, pull: GiteaPull, files: FilesAtCommits
) -> Thread:
    """`reviewed` is the commit of the first comment's review."""
    first = comments[0]
    path, side, line = place_of(first)
    thread = Thread(
        f"{repo.team}/{first.id}",
        path,
        line or None,
        side,
        tuple(map(reply_of, comments)),
        resolved=first.resolver is not None,
        by_bot=account(first.user).is_bot,
        code=code_in_hunk(first.diff_hunk, path, side, 1),
        resolved_by=first.resolver.login if first.resolver else None,
        mark=mark_in(first.body),
    )
    return _placed(thread, first.diff_hunk, reviewed, pull, files)


def _placed(thread: Thread, hunk: str, reviewed: str, pull: GiteaPull, files: FilesAtCommits) -> Thread:
    """After a push Gitea neither moves a comment nor calls it outdated."""
    line = thread.line
    if line is None or reviewed in ("", pull.head.sha):
        return thread
    code = side_of_hunk(hunk, thread.side)[-1:] if hunk else []

    def stands_in(commit: str) -> bool:
        return not code or list(files.lines(thread.path, commit)[line - 1 : line]) == code

    if thread.side == "old":  # It moves only with a rebase. A renamed file cannot be checked.
        is_in_place = stands_in(pull.merge_base) or not files.lines(thread.path, pull.merge_base)
        return thread if is_in_place else outdated(thread)
    if stands_in(reviewed):
        return files.followed(thread, thread.path, reviewed, pull.head.sha)
    # Gitea reads line numbers against the newest head, whichever commit a review names.
    return thread if stands_in(pull.head.sha) else outdated(thread)


def _is_another_finding(comment: GiteaComment, thread: list[GiteaComment]) -> bool:
    """A bot that writes twice at a place, with nobody between, is not answering itself."""
    return account(comment.user).is_bot and all(account(each.user).is_bot for each in thread)
