"""The insights screen, and the list behind "seen N times"."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reviewdesk.background import in_thread
from reviewdesk.comments.same_problem import is_exact
from reviewdesk.errors import BadInput
from reviewdesk.insights.weak_spots import weak_spots_behind
from reviewdesk.tui.dialogs.insights import BreakdownScreen, InsightsScreen
from reviewdesk.view.pages.breakdowns import Breakdown
from reviewdesk.view.spans import label

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk


async def show(desk: Desk) -> None:
    await desk.ask(InsightsScreen(desk))


async def show_repeats(desk: Desk) -> None:
    review = desk.review
    if desk.comment is None and review.briefing.weak_spots:
        spots = await in_thread(weak_spots_behind, review.log, review.target)
        await desk.ask(
            BreakdownScreen(
                desk,
                "Checked first",
                [Breakdown(str(spot).rpartition(",")[0], spots[spot]) for spot in spots],
                {},
            )
        )
        return
    comment = desk.require_comment()
    history = review.history()
    before = await in_thread(history.before, comment)
    others = [seen for seen in history.similar(comment) if seen.fix and seen not in before]
    if not (before or others):
        raise BadInput("This problem has not been accepted or fixed before.")
    exact = [seen for seen in before if is_exact(comment, seen.comment)]
    figures = [
        Breakdown("Exact repeats (same file, code and problem)", exact),
        Breakdown("Similar", [seen for seen in before if seen not in exact]),
        Breakdown("Not counted (fixed in this change, or later)", others),
    ]
    now = [("Now  ", "strong"), (f"{label(comment.where)}  ", "accent"), (label(comment.message[:300]), "")]
    await desk.ask(
        BreakdownScreen(desk, f"Seen {len(before) + 1} times" if before else "Seen once", figures, {}, [now])
    )
