"""Catching up with other desks and shells before comments are posted or copied."""

from reviewdesk.review.session import Review


def reread(review: Review) -> None:
    """Take up their decisions, and the own comments that they wrote, edited or deleted."""
    board, own = review.board, review.writer.own()
    kept = {comment.id for comment in own}
    board.remove([each for each in board.raised() if each.traits.is_own and each.id not in kept])
    board.put(own)
    review.rejudge()
