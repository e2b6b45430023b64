import pytest

from reviewdesk.events import Problem
from reviewdesk.view.spans import plain
from reviewdesk.view.status import DeskStatus, notices

KEYS = {"reload": "ctrl+r", "details": "!"}


def shown(problem):
    status = DeskStatus()
    status.problems = [problem]
    return " ".join(" ".join(map(plain, notices(status, KEYS, 80))).split())


@pytest.mark.parametrize("length", range(3, 64, 6))
def test_a_warning_with_commands_shows_whole_at_80_columns_and_offers_no_retry(length):
    old, new = "o" * length, "n" * length
    offer = (
        f"This repository's team is now {new}, and records remain under {old}. Bring them along with "
        f"`reviewdesk team merge {old}`, or leave them with `reviewdesk team dismiss {old}`."
    )
    assert shown(Problem("target", offer, incomplete=False)) == f"! {offer} ! details"


def test_a_failure_offers_a_retry():
    assert shown(Problem("model", "No answer.")) == "! No answer. ctrl+r retry ! details"
