"""Failure reports that are safe to paste."""

import traceback

from reviewdesk import __version__
from reviewdesk.secrets import without_secrets
from reviewdesk.text import clean


def report(error: BaseException) -> str:
    trace = clean(without_secrets("".join(traceback.format_exception(error))))
    return f"{trace}\nReview Desk {__version__} hit a fault of its own. Your decisions are saved."
