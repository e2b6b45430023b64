from reviewdesk.review.session import Review


def reread(review: Review) -> None:
    review.refresh()
