"""Failure reports that are safe to paste."""

import os
import re
import traceback

from reviewdesk import __version__
from reviewdesk.core.secrets import mask
from reviewdesk.core.text import clean


def without_secrets(text: str) -> str:
    """Mask what looks like a secret, and the user's own credentials whatever they look like."""
    for name, value in os.environ.items():
        if re.search(r"(_KEY|_TOKEN)$", name) and len(value.strip()) >= 6:
            text = text.replace(value.strip(), f"${name}")
    return mask(text)


def report(error: BaseException) -> str:
    trace = clean(without_secrets("".join(traceback.format_exception(error))))
    return f"{trace}\nReview Desk {__version__} hit a fault of its own. Your decisions are saved."
