"""A pull request's threads: other bots' comments as a source, and replying and resolving."""

from collections.abc import AsyncIterator

from reviewdesk.comments.traits import THREAD
from reviewdesk.diff.pull_request import PullRef, Thread
from reviewdesk.errors import BadInput, DeskError
from reviewdesk.events import Found, Problem, SourceEvent
from reviewdesk.forge.interface import Forge
from reviewdesk.forge.markdown import visible
from reviewdesk.forge.submission import NoAnswer
from reviewdesk.secrets import Masked, mask
from reviewdesk.sources.source import Assignment


class ThreadsSource:
    name = THREAD

    async def review(self, assignment: Assignment) -> AsyncIterator[SourceEvent]:
        if not (pull := assignment.target.pull):
            return
        from reviewdesk.forge.bots import finding_in

        for gap in pull.gaps:
            yield Problem(self.name, gap, incomplete=False)
        yield Found([finding_in(thread) for thread in pull.threads if thread.awaits_decision])


def reply(forge: Forge, ref: PullRef, thread: Thread, text: str) -> Thread:
    """Add the reply, unless an earlier try already did, and return the thread as it is now."""
    with forge.turn_to_write():
        return _reply(forge, ref, thread, mask(text.strip()))


def toggle_resolved(forge: Forge, thread: Thread) -> Thread:
    forge.set_resolved(thread, not thread.resolved)
    return thread._replace(resolved=not thread.resolved)


def _reply(forge: Forge, ref: PullRef, thread: Thread, body: Masked) -> Thread:
    thread = _current(forge, ref, thread)
    if _ends_with(forge, thread, body):
        return thread
    try:
        return thread._replace(replies=(*thread.replies, forge.reply(ref, thread, body)))
    except NoAnswer as silence:
        try:
            thread = _current(forge, ref, thread)
        except DeskError:
            raise silence from None
        if not _ends_with(forge, thread, body):
            raise
        return thread


def _current(forge: Forge, ref: PullRef, thread: Thread) -> Thread:
    """The thread with GitHub's latest replies, still at its line in the commit under review."""
    number = thread.replies[0].number  # Unlike the id, it is the same in REST and GraphQL. It may be missing.
    for current in forge.threads(ref):
        if current.id == thread.id or (number and current.replies[0].number == number):
            return thread._replace(replies=current.replies, resolved=current.resolved)
    raise BadInput("That thread has been deleted on GitHub. Reload to see the others.")


def _ends_with(forge: Forge, thread: Thread, body: str) -> bool:
    last = thread.replies[-1]
    return last.body == visible(body) and last.author == forge.viewer()
