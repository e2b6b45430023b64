"""Failure reports that are safe to paste."""

import traceback

from reviewdesk import __version__
from reviewdesk.secrets import mask_with_env
from reviewdesk.text import clean


def crash_report(error: BaseException) -> str:
    trace = clean(mask_with_env("".join(traceback.format_exception(error))))
    return f"{trace}\nReview Desk {__version__} hit a fault of its own. Your decisions are saved."
