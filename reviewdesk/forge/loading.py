"""Opening a pull request: the diff first, then whatever surrounds it, and the stored copy when offline."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial
from itertools import chain, takewhile
from typing import TypeVar

from reviewdesk.background import start
from reviewdesk.diff.file_types import language_of
from reviewdesk.diff.hunks import Diff, FileDiff, Side
from reviewdesk.diff.pull_request import Pull, PullRef, Thread
from reviewdesk.diff.target import Policy, Target
from reviewdesk.diff.whole_files import other_content
from reviewdesk.errors import DeskError
from reviewdesk.forge.github import checks
from reviewdesk.forge.github.api import GitHubApi, Stalled
from reviewdesk.forge.github.files import read_files, shortfalls
from reviewdesk.forge.github.pulls import pull_path, read_pull
from reviewdesk.forge.github.shapes import GHOST, PullCommit, PullJson
from reviewdesk.forge.github.threads import read_plain_threads, read_threads
from reviewdesk.forge.github.tree import PullTree
from reviewdesk.forge.interface import NoAnswer, RateLimited
from reviewdesk.forge.markdown import visible
from reviewdesk.forge.offline import restore, store
from reviewdesk.git.conversion import NOT_UTF8, TextConverter, warning
from reviewdesk.git.disk import is_notebook
from reviewdesk.git.policy import read_policy
from reviewdesk.secrets import mask
from reviewdesk.store.cache import Cache

T = TypeVar("T")
D = TypeVar("D")

EXTRAS_SECONDS = 10.0  # For threads, checks and policy together.


def load(api: GitHubApi, cache: Cache, ref: PullRef, team: str) -> Iterator[Target]:
    try:
        request = read_pull(api, ref)
        pull = Pull(_current_name(ref, request), request.head.sha, request.base.sha)
        pages = read_files(api, pull.ref, request)
        files = list(next(pages, ()))
    except (NoAnswer, RateLimited) as failure:
        if not (copy := restore(cache, ref, team)):
            raise
        yield _offline(api, cache, copy, failure)
        return

    target = Target(
        str(pull.ref),
        team,
        pull.ref.review,
        Diff(list(takewhile(lambda file: not _needs_whole(file), files))),
        complete=False,
        title=mask(request.title),
        description=mask(visible(request.body or "")),
        author=(request.user or GHOST).login,
        pull=pull,
    )
    yield target
    converter = TextConverter(partial(_content, PullTree(api, cache, pull, Diff())))
    shown: list[FileDiff] = []
    sent: list[FileDiff] = []
    try:
        for page in chain([files], pages):
            sent += page
            shown += (converter.convert(file) if _needs_whole(file) else file for file in page)
            if len(shown) > len(target.diff.files):
                target = target._replace(diff=Diff(list(shown)))
                yield target
    except DeskError as failure:
        loaded = f"Only {len(target.diff.files):,} of {request.changed_files:,} files were loaded."
        target = target._replace(problems=(f"{loaded} {failure}",))
    yield _completed(api, cache, ref, target, request, converter, sent)


def load_reviewed(api: GitHubApi, cache: Cache, ref: PullRef, team: str) -> Target:
    copy = restore(cache, ref, team)
    if copy and copy.pull and copy.pull.head != read_pull(api, ref).head.sha:
        return copy._replace(tree=PullTree(api, cache, copy.pull, copy.diff))
    *_, target = load(api, cache, ref, team)
    return target


def _needs_whole(file: FileDiff) -> bool:
    """A notebook, or source that GitHub calls binary, as it does UTF-16."""
    return (
        is_notebook(file.path) or is_notebook(file.old_path) or (file.binary and bool(language_of(file.path)))
    )


def _content(tree: PullTree, file: FileDiff, side: Side) -> bytes | None:
    if file.hunks and file.status in ("added", "deleted"):
        return other_content(file, b"", "old" if side == "new" else "new")
    return tree.content(file.path_on(side), side)


def _on_shown_lines(thread: Thread, diff: Diff) -> Thread:
    """A converted file's line numbers are not GitHub's."""
    is_converted = any(file.converted for file in diff.at(thread.path))
    return thread._replace(line=None, start_line=None) if is_converted else thread


def _garbled(diff: Diff) -> tuple[str, ...]:
    """GitHub's diff comes as UTF-8, with a stand-in for each letter that was not."""
    mark = "\ufffd".encode()
    names = [
        file.path for file in diff.files if any(h.buffer.find(mark, h.start, h.stop) >= 0 for h in file.hunks)
    ]
    return warning(NOT_UTF8, names)


def _completed(
    api: GitHubApi,
    cache: Cache,
    asked: PullRef,
    target: Target,
    request: PullJson,
    converter: TextConverter,
    sent: list[FileDiff],
) -> Target:
    assert target.pull
    pull, extras = target.pull, _Extras()
    tree = PullTree(api, cache, pull, target.diff)
    threads = start(_threads, api, pull.ref)
    runs = start(checks.check_runs, api, pull.ref.repo, pull.head)
    statuses = start(checks.statuses, api, pull.ref.repo, pull.head)
    policy = start(_policy, tree)
    email = start(_email, api, pull.ref, target.author)
    latest = start(read_pull, api, pull.ref)

    pull = pull._replace(
        checks=checks.in_words([*extras.take(runs, checks.UNKNOWN), *extras.take(statuses, checks.UNKNOWN)]),
        threads=tuple(
            _on_shown_lines(thread, target.diff)
            for thread in extras.take(threads, (), "The threads could not be read.")
        ),
    )
    target = target._replace(
        complete=True,
        tree=tree,
        author=extras.take(email, None) or target.author,
        policy=extras.take(policy, Policy(), "The repository's settings were not used."),
        pull=pull._replace(gaps=tuple(extras.gaps)),
    )
    warnings = (*target.policy.warnings, *_garbled(target.diff))
    target = converter.applied(target._replace(policy=target.policy._replace(warnings=warnings)))
    broke_off = bool(target.problems)
    # GitHub's totals count the lines as it sent them.
    pairs = zip(target.diff.files, sent, strict=False)
    counted = [file._replace(added=raw.added, removed=raw.removed) for file, raw in pairs]
    problems = target.problems or tuple(shortfalls(counted, request, target.policy))
    # GitHub sends the diff of the newest commit, whichever was asked about.
    if extras.take(latest, request).head.sha != pull.head:
        problems += ("The pull request was pushed to while it loaded. Load it again.",)
    target = target._replace(problems=problems)
    if not (broke_off and _is_stored(cache, asked, pull.head)):  # Half a diff does not replace a whole one.
        store(cache, asked, target)
    return target


def _is_stored(cache: Cache, ref: PullRef, head: str) -> bool:
    copy = restore(cache, ref, team="")
    return bool(copy and copy.pull and copy.pull.head == head)


class _Extras:
    """Results that a review can do without, all awaited against one deadline."""

    def __init__(self) -> None:
        self.gaps: list[str] = []
        self._deadline = time.monotonic() + EXTRAS_SECONDS

    def take(self, work: Future[T], default: D, gap: str = "") -> T | D:
        try:
            return work.result(max(0, self._deadline - time.monotonic()))
        except (DeskError, TimeoutError) as failure:
            if gap:
                self.gaps.append(f"{gap} {str(failure) or 'GitHub did not answer in time.'}")
            return default


def _offline(api: GitHubApi, cache: Cache, copy: Target, failure: DeskError) -> Target:
    assert copy.pull
    gap = f"Offline: this is the stored copy of commit {copy.pull.head[:7]}. {failure}"
    pull = copy.pull._replace(offline=True, gaps=(gap,))
    return copy._replace(pull=pull, tree=PullTree(api, cache, pull, copy.diff))


def _current_name(ref: PullRef, request: PullJson) -> PullRef:
    """GitHub follows an old name for reads, but not for writes."""
    if not request.base.repo or not request.base.repo.full_name:
        return ref
    owner, name = request.base.repo.full_name.split("/")
    return ref._replace(owner=owner, name=name)


def _threads(api: GitHubApi, ref: PullRef) -> tuple[Thread, ...]:
    try:
        return read_threads(api, ref)
    except Stalled:
        raise
    except DeskError:
        return read_plain_threads(api, ref)


def _policy(tree: PullTree) -> Policy:
    """To a tree, a file that could not be fetched is like one that is not there. Here the two differ."""
    policy = read_policy(tree)
    if tree.failure:
        warning = f"The repository's settings may not all have been read. {tree.failure}"
        return policy._replace(warnings=(*policy.warnings, warning))
    return policy


def _email(api: GitHubApi, ref: PullRef, login: str | None) -> str | None:
    """The log knows people by git's email, so the author's latest commit says who they are."""
    for commit in reversed(api.get(list[PullCommit], f"{pull_path(ref)}/commits", per_page=100)):
        if commit.author and commit.author.login == login and commit.commit.author:
            return commit.commit.author.email.lower()
    return None
