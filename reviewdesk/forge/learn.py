"""Learning from recent pull requests: the outcomes of posted and bot comments become decisions."""

import re
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple, TypeVar

from reviewdesk.comments.records import CommentSnapshot, Decision, Verdict
from reviewdesk.comments.traits import THREAD
from reviewdesk.diff.pull_request import PullRef, Reaction, RepoRef, Thread
from reviewdesk.events import Progress
from reviewdesk.forge.bots import finding_in
from reviewdesk.forge.interface import Forge, RateLimited
from reviewdesk.forge.markdown import segments
from reviewdesk.forge.marks import key
from reviewdesk.forge.registry import pull_url
from reviewdesk.retry import retry
from reviewdesk.store.cache import Cache
from reviewdesk.store.log.log import Log

_REJECTION = r"""(?x)\b(?:
    won'?t[ ]?fix | (?:won'?t|will[ ]not|not[ ]going[ ]to)[ ](?:be[ ])?(?:fix|chang|do|add|address)\w*
  | false[ ](?:positive|alarm) | by[ ]design | on[ ]purpose | intentional(?:ly)? | deliberate(?:ly)?
  | (?:as|is|that's|it's)[ ]intended | no,?[ ]thanks | nope | irrelevant
  | disagree(?![ ]with[ ](?:@|the[ ](?:previous|above|last))) | no[ ]need(?![ ]to[ ](?:apolog|thank))
  | not[ ](?:fixing|changing|doing|adding|addressing) | ^no,?[ ]we[ ](?:don't|do[ ]not|never)
  | ^(?:wrong|incorrect|invalid|rejected|rejecting|declined|declining)(?=[ ]?(?:[-,.;:!—]|$))
  | (?:not|isn't)[ ](?:an?[ ])?(?:real[ ])?
    (?:issue|problem|bug|concern|needed|necessary|applicable|relevant|useful|helpful|worth)
  | (?:this|that|you)(?:[ ]is|'s|[ ]are|'re)[ ](?:just[ ])?(?:wrong|incorrect|noise)
  | (?:doesn't|does[ ]not)[ ]apply | we[ ](?:don't|do[ ]not)[ ](?:want|need|care|require|enforce|do[ ]th)\w*
  | (?:leav|keep)(?:e|ing)?[ ](?:it[ ]|this[ ])?as[ -]is | stop[ ](?:suggesting|flagging|raising)
)\b"""
_NEGATION = r"\b(?:not|never|no|if|unless|whether|maybe|perhaps|might|thought)\b|n't\b"
_AGREEMENT = r"""(?x)\b(?:
    (?:good|nice|great)[ ](?:catch|point|call|idea) | agreed? | oops | my[ ](?:mistake|bad|fault)
  | (?:you(?:'re|[ ]are)|(?:bot|comment|suggestion|reviewer)(?:'s|[ ]is|[ ]was))[ ](?:right|correct)
  | (?:will|'ll)[ ](?:fix|change|do|add|remove|update) | (?:fixed|done|addressed)[ ](?:now|anyway)
)\b"""
# Only what the writer did: "validation is done by the caller" is no agreement.
_DONE = r"""(?mx)(?:^|[.,;:!—(-]|\b(?:and|but|so|i|we)(?:'ve|'m|'re|[ ]have|[ ]am|[ ]are)?[ ])
    [ ]?(?:(?:just|now|already)[ ])?(?:fixed|fixing|done|addressed|removed|removing|updated|updating)\b
    (?![ ](?:by|upstream|elsewhere)\b)"""


class ThreadOutcome(NamedTuple):
    at: datetime
    login: str
    verdict: Verdict


def is_refusal(reply: str) -> bool:
    """Only a clear one: not a question, a quotation or a doubt, and with no agreement elsewhere in it."""
    prose = " ".join(segment.raw for segment in segments(reply[:2000]) if segment.kind == "prose")
    text = re.sub(r"(?m)^ *>.*", "", prose).lower().replace("’", "'")
    if re.search(_AGREEMENT, re.sub(r"(?:not|n't) agree", "", text)) or re.search(_DONE, text):
        return False
    for sentence in re.findall(r"[^.!?\s][^.!?\n]*[.!?]*", text):
        rejection = None if "?" in sentence else re.search(_REJECTION, sentence)
        # What stands before it in its own clause may turn it around, as in "not a false positive".
        if rejection and not re.search(_NEGATION, re.split(r"[,;:—]", sentence[: rejection.start()])[-1]):
            return True
    return False


def outcomes_of(thread: Thread, thumbs: Iterable[Reaction]) -> list[ThreadOutcome]:
    """Each person's latest verdict on the comment that opened the thread."""
    opening, *replies = thread.replies
    said: list[tuple[str, str, Verdict]] = []
    if thread.resolved and thread.outdated and thread.resolved_by:
        # Resolving has no timestamp. The earliest lets anything that the person said outweigh it.
        said.append((opening.at, thread.resolved_by, "accept"))
    said += ((thumb.at, thumb.author, "accept" if thumb.up else "reject") for thumb in thumbs)
    said += (
        (reply.at, reply.author, "reject") for reply in replies if not reply.by_bot and is_refusal(reply.body)
    )
    dated = (
        ThreadOutcome(time, login, verdict)
        for at, login, verdict in said
        if (time := _time(at) or _time(opening.at))
    )
    last = {outcome.login: outcome for outcome in sorted(dated)}.values()
    # Whoever posted it from the desk accepted it there, under their email.
    poster = opening.author if thread.mark else None
    return [outcome for outcome in last if (outcome.login, outcome.verdict) != (poster, "accept")]


def decision_from(ref: PullRef, thread: Thread, outcome: ThreadOutcome) -> Decision:
    """Made from the forge's data alone, so that every machine makes the same record."""
    finding, mark = finding_in(thread), thread.mark
    return Decision(
        id=str(uuid.uuid5(uuid.NAMESPACE_URL, f"{thread.id} {outcome.login} {outcome.verdict}")),
        at=outcome.at,
        by=outcome.login,
        review=ref.review,
        verdict=outcome.verdict,
        link=pull_url(ref, thread.replies[0].number).lower(),
        comment=CommentSnapshot(
            id=mark.id if mark else key(THREAD, thread.id),
            source=mark.source if mark else THREAD,
            path=thread.path,
            message=finding.message,
            code=thread.code,
            category=finding.category,
            severity=finding.severity,
            rule_code=mark.rule_code if mark else None,
        ),
    )


def _time(written: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(written)
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


T = TypeVar("T")

MAX_WAIT_SECONDS = 120  # For a longer wait the run stops, and the next one goes on from there.
WAITS_IN_A_ROW = 3
_CHECKPOINT = "learn-1"


class ForgeLearner:
    def __init__(
        self, forge: Forge, log: Log, cache: Cache, team: str, repo: RepoRef, show: Callable[[Progress], None]
    ) -> None:
        self.read = 0
        self.total = 0
        self.added: Counter[Verdict] = Counter()
        self.unverified: set[str] = set()  # People whose membership the forge would not confirm or deny.
        self._forge = forge
        self._log = log
        self._cache = cache
        self._key = f"{repo.team} {team}"
        self._repo = repo
        self._show = show
        self._members: dict[str, bool | None] = {}

    def run(self, limit: int) -> None:
        """Each pull request's decisions are in the log before the next one is read."""
        pulls = self._with_retries(partial(self._forge.recent_pulls, self._repo, limit))
        done = set((self._cache.get(_CHECKPOINT, self._key) or "").split())
        self.total = len(pulls)
        for ref in pulls:
            if str(ref.number) not in done:
                self._show(Progress("learn", str(ref), self.read, self.total))
                if decisions := list(self._decisions(ref)):
                    new = {record.id for record in self._log.merge(decisions)}
                    self.added.update(made.verdict for made in decisions if made.id in new)
                done.add(str(ref.number))
                self._cache.put(_CHECKPOINT, self._key, " ".join(done))
            self.read += 1
        # A reaction changes nothing in the list of pull requests, so the next run reads them all again.
        self._cache.put(_CHECKPOINT, self._key, "")

    def _decisions(self, ref: PullRef) -> Iterator[Decision]:
        threads = self._with_retries(partial(self._forge.threads, ref))
        members = {reply.author: reply.by_member for thread in threads for reply in thread.replies}
        bots = {reply.author for thread in threads for reply in thread.replies if reply.by_bot}

        def counts(login: str) -> bool:
            if login in bots or login.endswith("[bot]"):
                return False
            is_member = members.get(login)
            return self._is_member(login) if is_member is None else is_member

        for thread in threads:
            # Anyone can write a mark, and with it choose the category that a vote would go to.
            if thread.by_bot or (thread.mark and counts(thread.replies[0].author)):
                for outcome in self._outcomes(ref, thread):
                    if counts(outcome.login):
                        yield decision_from(ref, thread, outcome)

    def _outcomes(self, ref: PullRef, thread: Thread) -> list[ThreadOutcome]:
        opening = thread.replies[0]
        call = partial(self._forge.thumbs, ref, opening)
        thumbs = self._with_retries(call) if opening.thumbs != 0 and opening.number else []
        return outcomes_of(thread, thumbs)

    def _is_member(self, login: str) -> bool:
        """For an author of whom no comment says what they are to the repository."""
        if login not in self._members:
            self._members[login] = self._with_retries(partial(self._forge.is_member, self._repo, login))
        if self._members[login] is None:
            self.unverified.add(login)
        return bool(self._members[login])

    def _with_retries(self, call: Callable[[], T]) -> T:
        return retry(call, _pause_after, self._wait)

    def _wait(self, seconds: float) -> None:
        """Show a countdown meanwhile."""
        text = f"waiting for {self._forge.traits.name}'s rate limit"
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self._show(Progress("learn", text, self.read, self.total, until))
            time.sleep(min(1, left))


def _pause_after(error: Exception, retries: int) -> float | None:
    if isinstance(error, RateLimited) and error.seconds <= MAX_WAIT_SECONDS and retries < WAITS_IN_A_ROW:
        return error.seconds
    return None
