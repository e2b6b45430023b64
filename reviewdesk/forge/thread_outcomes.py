"""What became of a comment on GitHub, as people's decisions."""

import re
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from reviewdesk.comments.records import CommentSnapshot, Decision, Verdict
from reviewdesk.comments.traits import THREAD
from reviewdesk.diff.pull_request import PullRef, Reaction, Thread
from reviewdesk.forge.bots import finding_in
from reviewdesk.forge.markdown import segments
from reviewdesk.forge.marks import key

_REFUSAL = r"""(?x)\b(?:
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
# Only as the speaker's own deed: "validation is done by the caller" gives nothing up.
_DEED = r"""(?mx)(?:^|[.,;:!—(-]|\b(?:and|but|so|i|we)(?:'ve|'m|'re|[ ]have|[ ]am|[ ]are)?[ ])
    [ ]?(?:(?:just|now|already)[ ])?(?:fixed|fixing|done|addressed|removed|removing|updated|updating)\b
    (?![ ](?:by|upstream|elsewhere)\b)"""


class Signal(NamedTuple):
    at: datetime
    login: str
    verdict: Verdict


def is_refusal(reply: str) -> bool:
    """Only a clear one: no question, quotation or doubt, and nothing in the reply that gives in."""
    prose = " ".join(segment.raw for segment in segments(reply[:2000]) if segment.kind == "prose")
    text = re.sub(r"(?m)^ *>.*", "", prose).lower().replace("’", "'")
    if re.search(_AGREEMENT, re.sub(r"(?:not|n't) agree", "", text)) or re.search(_DEED, text):
        return False
    for sentence in re.findall(r"[^.!?\s][^.!?\n]*[.!?]*", text):
        refusal = None if "?" in sentence else re.search(_REFUSAL, sentence)
        # What stands before it in its own clause may turn it around, as in "not a false positive".
        if refusal and not re.search(_NEGATION, re.split(r"[,;:—]", sentence[: refusal.start()])[-1]):
            return True
    return False


def signals(thread: Thread, thumbs: Iterable[Reaction]) -> list[Signal]:
    """Each person's last word on the comment that opened the thread."""
    opening, *replies = thread.replies
    said: list[tuple[str, str, Verdict]] = []
    if thread.resolved and thread.outdated and thread.resolved_by:
        # GitHub keeps no time for this. The earliest lets anything that the person said outweigh it.
        said.append((opening.at, thread.resolved_by, "accept"))
    said += ((thumb.at, thumb.author, "accept" if thumb.up else "reject") for thumb in thumbs)
    said += (
        (reply.at, reply.author, "reject") for reply in replies if not reply.by_bot and is_refusal(reply.body)
    )
    dated = (
        Signal(time, login, verdict)
        for at, login, verdict in said
        if (time := _time(at) or _time(opening.at))
    )
    last = {signal.login: signal for signal in sorted(dated)}.values()
    # Whoever posted it from the desk accepted it there, under their email.
    poster = opening.author if thread.mark else None
    return [signal for signal in last if (signal.login, signal.verdict) != (poster, "accept")]


def decision(ref: PullRef, thread: Thread, signal: Signal) -> Decision:
    """Made of GitHub's facts alone, so that every machine makes the same record."""
    number = thread.replies[0].number
    link = ref.url.lower() + (f"#discussion_r{number}" if number else "")
    finding, mark = finding_in(thread), thread.mark
    return Decision(
        id=str(uuid.uuid5(uuid.NAMESPACE_URL, f"{thread.id} {signal.login} {signal.verdict}")),
        at=signal.at,
        by=signal.login,
        review=ref.review,
        verdict=signal.verdict,
        link=link,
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
