"""What a server's refusal means, in words for the user."""

import json
import re
from typing import NamedTuple

from httpx import Response

from reviewdesk.adapters.model.wire import allowance_from, seconds_in
from reviewdesk.core.model.chat import Ask, Refusal
from reviewdesk.core.secrets import mask
from reviewdesk.core.text import one_line

_QUOTED = 200  # Characters of the server's own words that a message carries.
_READ = 20_000  # And those that are searched.
_CONTEXT = (
    r"context.{0,12}(length|size|window)|exceed.{0,40}context|too (large|long|many tokens)|reduce the length"
)
_STATED_CONTEXT = (
    r'(?:context length (?:is|of)(?: only)?|"n_ctx":|context size \(|context window of) ?(\d{3,9})'
)
_STATED_SIZE = r'(?:requested:?|resulted in|request has|"n_prompt_tokens":) ?(\d{1,9})'


class ServerNames(NamedTuple):
    """A server, as messages speak of it."""

    name: str
    key_setting: str
    url_setting: str


class Complaint(NamedTuple):
    message: str
    whole: str  # The body in small letters: servers put codes and numbers in fields of their own.

    @classmethod
    def of(cls, response: Response) -> "Complaint":
        text = response.content[:_READ].decode(errors="replace")
        try:
            error = json.loads(response.content)
        except (ValueError, RecursionError):
            return cls("" if "<" in text else text, text.lower())
        for field in ("error", "detail", "message"):
            if isinstance(error, dict) and "failed_generation" in error:
                # Those are the model's words, not the server's.
                text = json.dumps(error | {"failed_generation": None})[:_READ]
            error = error.get(field, error) if isinstance(error, dict) else error
        return cls(error[:_READ] if isinstance(error, str) else "", text.lower())

    def number(self, pattern: str) -> int:
        return int(match[1]) if (match := re.search(pattern, self.whole)) else 0


def refusal_from(response: Response, server: ServerNames, ask: Ask | None = None) -> Refusal:
    status, complaint = response.status_code, Complaint.of(response)
    words = one_line(mask(complaint.message))[:_QUOTED].rstrip(".")
    said = f"{status}: {words}" if words else str(status)
    if status == 401 or "invalid_api_key" in complaint.whole:  # Its words may hold a part of the key.
        return Refusal("final", f"{server.name} refused the key. Check {server.key_setting}.")
    if response.is_redirect:
        advice = f"Set {server.url_setting} to the final address."
        return Refusal("final", f"{server.name} answered with a redirect, which is never followed. {advice}")
    if ask:
        refusal = _about_limits(response, complaint, server, ask) or _about_model(complaint, server, ask)
        if refusal:
            return refusal
    if status in (404, 405):
        advice = f"Check {server.url_setting}; most servers' addresses end in /v1."
        return Refusal("final", f"{server.name} has no such address ({said}). {advice}")
    if status == 200:
        advice = f"Check {server.url_setting}, and any proxy on the way."
        return Refusal("faulty", f"{server.name} did not answer like a model server ({said}). {advice}")
    if status >= 500 or status in (408, 409):
        return Refusal("faulty", f"{server.name} failed ({said}). Try again later.")
    advice = f"Check {server.key_setting} and the model's name."
    return Refusal("final", f"{server.name} refused the request ({said}). {advice}")


def _about_limits(response: Response, complaint: Complaint, server: ServerNames, ask: Ask) -> Refusal | None:
    status, whole, allowance = response.status_code, complaint.whole, allowance_from(response.headers)
    again_in = re.search(r"try again in ([\d.hms]{1,30}[hms])", whole)
    wait = seconds_in(response.headers.get("retry-after", "")) or seconds_in(again_in[1] if again_in else "")
    when = f"in {wait / 60:,.0f} minutes" if wait > 90 else "later"
    if status in (413, 429) and re.search(r"per day|\([tr]pd\)|daily", whole):
        advice = f"Try again {when}, or name another model in REVIEWDESK_MODEL."
        return Refusal("model gone", f"The daily limit for {ask.model} at {server.name} is used up. {advice}")
    if status == 402 or "insufficient_quota" in whole:
        return Refusal("final", f"The credit at {server.name} is used up. Add some, or use another server.")
    if status == 413 or (status in (400, 422, 429) and re.search(_CONTEXT, whole)):
        stated = complaint.number(r"limit:? (\d{3,9})") or allowance.tokens_a_minute
        allowance = allowance._replace(tokens_a_minute=stated, context=complaint.number(_STATED_CONTEXT))
        counted = complaint.number(_STATED_SIZE)
        if "n_prompt_tokens" in whole:  # llama.cpp counts the prompt alone.
            counted += ask.answer_tokens
        text = f"The request is too large for {ask.model}. Give the model a larger context."
        return Refusal("too large", text, allowance=allowance, counted=counted)
    if status in (429, 498) or (status == 503 and wait):
        text = f"{server.name} keeps {ask.model} at its rate limit. Try again {when}."
        return Refusal("busy", text, wait, allowance)
    return None


def _about_model(complaint: Complaint, server: ServerNames, ask: Ask) -> Refusal | None:
    advice = "Name another in REVIEWDESK_MODEL, or as model.strong and model.plain in config.toml."
    if "json_validate_failed" in complaint.whole:
        text = f"The answer of {ask.model} was cut off or not valid JSON, also at the second try."
        return Refusal("malformed", f"{text} Try again, or choose a stronger model.")
    if re.search(r"decommissioned|model.{0,100}(retired|deprecated)", complaint.whole):
        return Refusal("model gone", f"{server.name} has retired the model {ask.model}. {advice}")
    if re.search(r"model_not_found|model.{0,100}(not found|does not exist)", complaint.whole):
        return Refusal("model gone", f"{server.name} has no model {ask.model}. {advice}")
    return None
