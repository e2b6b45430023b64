"""One step of a replay: a pull request goes through the pipeline, and the scripted team decides."""

from collections.abc import Callable

from reviewdesk.comments.comment import DEFECTS
from reviewdesk.comments.records import Run
from reviewdesk.errors import Unavailable
from reviewdesk.events import Event
from reviewdesk.replay.scores import Arm, Score, is_wanted, scripted_verdict
from reviewdesk.review.session import Review


async def play(review: Review, arm: Arm, show: Callable[[Event], None]) -> None:
    """Run the sources, with as much of the memory as the arm allows."""
    review.manner = review.manner._replace(rules=arm.rules, recall=arm.recall)
    if arm.recall:
        await review.memory.pull(wait=True)
        _require_the_bank(review)
        async for _ in review.memory.settle():  # Or what is recalled would depend on the server's speed.
            _require_the_bank(review)
    async for event in review.run():
        show(event)
    if arm.recall:
        _require_the_bank(review)


def decide_all(review: Review, occasion: str, slip: float) -> Score:
    """Decide in reading order, as a person would: a new rule holds the comments still to come."""
    for key in sorted(review.comments, key=lambda key: _place(review, key)):
        comment = review.comments.get(key)
        if comment and comment.state == "open":
            review.decide(key, scripted_verdict(comment, occasion, slip))
    return _score(review)


def _require_the_bank(review: Review) -> None:
    """A review would make do with local notes, but those are not what the arm measures."""
    if review.memory.trouble:
        raise Unavailable(review.memory.trouble)


def _place(review: Review, key: str) -> tuple[str, int, str]:
    comment = review.comments[key]
    return comment.path, comment.line or 0, comment.message


def _score(review: Review) -> Score:
    """Counted from the log, so that a review which was interrupted and resumed counts in full, once."""
    this, decisions = review.target.review, review.log.standing()
    rejected = {
        made.comment.category for made in decisions if made.review != this and made.verdict == "reject"
    }
    unwanted = rejected - set(DEFECTS)  # A defect that was rejected in a slip is no rejected kind.
    shown = [made for made in decisions if made.review == this]
    held = [comment for comment in review.comments.values() if comment.state == "held"]
    by_memory = [comment for comment in held if comment.is_vital or not comment.anchor.unplaced]
    requests = [request for run in review.log.records(Run) if run.review == this for request in run.requests]
    costs = [request.cost for request in requests if request.cost is not None]
    return Score(
        shown=len(shown),
        repeats=sum(made.comment.category in unwanted for made in shown),
        accepted=sum(made.verdict == "accept" for made in shown),
        held=len(by_memory),
        wanted_lost=sum(map(is_wanted, by_memory)),
        unplaced=len(held) - len(by_memory),
        incomplete=int(review.incomplete),
        tokens=sum(request.prompt_tokens + request.completion_tokens for request in requests),
        cost_usd=sum(costs) if len(costs) == len(requests) else None,
    )
