"""GitHub's error replies, turned into messages that say what to do next."""

import math
import re
import time
from typing import Any

import msgspec

from reviewdesk.errors import BadInput, DeskError, Unavailable
from reviewdesk.forge.github.shapes import ErrorDetail, ErrorReply
from reviewdesk.forge.github.sites import TRAITS, GitHubSite
from reviewdesk.forge.interface import OWN_PULL, PENDING_REVIEW, AnchorRefused, NoAnswer, RateLimited
from reviewdesk.secrets import mask
from reviewdesk.text import counted, one_line

_GRAPHQL_STATUSES = {"NOT_FOUND": 404, "FORBIDDEN": 403, "INSUFFICIENT_SCOPES": 403, "RATE_LIMITED": 429}
_WRITE_REFUSALS = {
    r"own pull request": OWN_PULL.format(TRAITS.name),
    r"pending review": PENDING_REVIEW.format(TRAITS.name),
    r"commit.{0,60}(not part of|not found|invalid)": (
        "A force push has removed the commit that you reviewed. Reload: your comments follow their code."
    ),
}
_BAD_ANCHOR = r"could not be resolved|part of the diff|same hunk|must precede|diff.{0,20}too large|position"


class Refused(Unavailable):
    """GitHub answered with an error that a retry would not change."""

    def __init__(self, text: str, status: int, reason: str = "") -> None:
        super().__init__(text)
        self.status = status
        self.reason = reason  # GitHub's own words.


def http_failure(site: GitHubSite, status: int, headers: dict[str, Any], body: str) -> Unavailable:
    try:
        failure = msgspec.json.decode(body, type=ErrorReply)
    except (msgspec.DecodeError, RecursionError):
        failure = ErrorReply()
    details = [error if isinstance(error, str) else error.message for error in failure.errors or ()]
    return _explained(site, status, headers, "; ".join(filter(None, details)) or failure.message)


def graphql_failure(site: GitHubSite, error: ErrorDetail, headers: dict[str, Any]) -> Unavailable:
    return _explained(site, _GRAPHQL_STATUSES.get(error.type, 422), headers, error.message)


def cannot_open(name: str, refusal: Refused) -> DeskError:
    return BadInput(f"Cannot open {name}. {refusal}") if refusal.status == 404 else refusal


def write_failure(refusal: Refused) -> Unavailable:
    for pattern, explanation in _WRITE_REFUSALS.items():
        if re.search(pattern, refusal.reason, re.IGNORECASE):
            return Unavailable(explanation)
    if refusal.status == 422 and re.search(_BAD_ANCHOR, refusal.reason, re.IGNORECASE):
        return AnchorRefused(str(refusal))
    return refusal


def _explained(site: GitHubSite, status: int, headers: dict[str, Any], words: str) -> Unavailable:
    reason = one_line(mask(words.replace(site.token, "the token") if site.token else words))[:300].rstrip(".")
    exhausted = status == 403 and (headers.get("x-ratelimit-remaining") == "0" or "retry-after" in headers)
    if status >= 500:
        return NoAnswer(f"GitHub is in trouble (HTTP {status}). Try again in a moment.")
    if status == 429 or exhausted or "rate limit" in reason.lower():
        seconds = _seconds_to_wait(headers)
        wait = counted(math.ceil(seconds / 60), "minute") if seconds > 90 else counted(seconds, "second")
        more = "" if site.token else f" A token raises the limit. {site.advice}"
        return RateLimited(f"GitHub's rate limit is reached. Try again in {wait}.{more}", seconds)
    if status in (401, 403, 404) and not site.token:
        text = f"GitHub has no such thing, or shows it only with a token. {site.advice}"
    elif status == 401:
        text = f"GitHub refused the token from {site.token_origin}. It may have expired: make a new one."
    elif status == 403:
        text = f"The token from {site.token_origin} has no permission for this ({reason}). Widen its access."
    elif status == 404:
        text = f"GitHub has no such thing, or the token from {site.token_origin} has no permission for it."
    else:
        text = f"GitHub refused the request: {reason or f'HTTP {status}'}."
    return Refused(text, status, reason)


def _seconds_to_wait(headers: dict[str, Any]) -> int:
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if after.isdecimal():
        return max(1, int(after[:9]))
    if reset.isdecimal() and headers.get("x-ratelimit-remaining", "0") == "0":
        return max(1, math.ceil(int(reset[:12]) - time.time()))
    return 60  # What GitHub asks for when it names no time.
