"""Turning an OpenAI-compatible server's error response into a `ProviderError`, worded for the user."""

import json
import re
from typing import NamedTuple

from httpx import Headers

from reviewdesk.llm.client import ChatRequest, ProviderError, ServerNames
from reviewdesk.llm.openai_response import rate_limits_from, seconds_in
from reviewdesk.secrets import mask
from reviewdesk.text import one_line

_QUOTED = 200  # Characters of the server's own message that ours quotes.
_READ = 20_000  # Characters of its response that are searched.
_CONTEXT = (
    r"context.{0,12}(length|size|window)|exceed.{0,40}context|too (large|long|many tokens)|reduce the length"
    r"|max_(completion_)?tokens.{0,60}(less than|at most|range|exceed|maximum)"
)
_STATED_CONTEXT = (
    r'(?:context length (?:is|of)(?: only)?|"n_ctx":|context size \(|context window of) ?(\d{3,9})'
)
_STATED_SIZE = r'(?:requested:?|resulted in|request has|"n_prompt_tokens":) ?(\d{1,9})'
_WAIT = r'(?:try (?:again )?(?:in|after) |"retrydelay": ?")(\d[\d.hms]{0,40}[hms]|\d[\d.]{0,20}(?= sec))'
_FILTER = r"content.?(filter|policy|management)|moderation|flagged|prohibited.content|usage polic"
_BAD_KEY = r"invalid_api_key|api_key_invalid|api key not valid|pass a valid api key"
_NO_SUCH_MODEL = (
    r'model_not_found|model.{0,100}(not found|does not exist)|"model: '
    r"|not a valid model|no endpoints found for"
)


class ErrorResponse(NamedTuple):
    status: int
    message: str
    body: str  # In lower case. All of it is searched: servers put codes and numbers in fields of their own.
    is_about_answer_limit: bool = False  # The model did answer, until it reached the limit that we set.

    @classmethod
    def of(cls, status: int, content: bytes) -> "ErrorResponse":
        text = content[:_READ].decode(errors="replace")
        try:
            error = json.loads(content)
        except (ValueError, RecursionError):
            return cls(status, "" if "<" in text else text, text.lower())
        is_full = re.search(r'output limit was reached|"max completion tokens reached', text) is not None
        for field in ("error", "detail", "message"):
            error = error[0] if error and isinstance(error, list) else error  # As Gemini sends it.
            if not isinstance(error, dict):
                break
            if "failed_generation" in error:  # Those are the model's words, not the server's.
                text = json.dumps(error | {"failed_generation": None})[:_READ]
            if status == 200 and error.get("code") in range(400, 600):  # The headers had already gone.
                status = int(error["code"])
            error = error.get(field, error)
        if status == 404 and "handle the requested parameters" in text:  # OpenRouter, about a field.
            status = 400
        return cls(status, error[:_READ] if isinstance(error, str) else "", text.lower(), is_full)

    @property
    def may_be_about_a_field(self) -> bool:
        return self.status in (400, 422, 500, 501)

    @property
    def summary(self) -> str:
        words = one_line(mask(self.message))[:_QUOTED].rstrip(".")
        return f"{self.status}: {words}" if words else str(self.status)

    def number(self, pattern: str) -> int:
        return int(match[1]) if (match := re.search(pattern, self.body)) else 0


def classify_error(
    reply: ErrorResponse, headers: Headers, server: ServerNames, request: ChatRequest | None = None
) -> ProviderError:
    status, said = reply.status, reply.summary
    if status == 401 or re.search(_BAD_KEY, reply.body):  # Its words may hold a part of the key.
        return ProviderError("fatal", f"{server.name} refused the key. Check {server.key_setting}.")
    if 300 <= status < 400:
        advice = f"Set {server.url_setting} to the final address."
        return ProviderError(
            "fatal", f"{server.name} answered with a redirect, which is never followed. {advice}"
        )
    if request:
        error = _about_limits(reply, headers, server, request) or _about_model(reply, server, request)
        if error:
            return error
    if status in (404, 405):
        advice = f"Check {server.url_setting}; most servers' addresses end in /v1."
        return ProviderError("fatal", f"{server.name} has no such address ({said}). {advice}")
    if status == 200 and not reply.message:
        advice = f"Check {server.url_setting}, and any proxy on the way."
        return ProviderError(
            "server error", f"{server.name} did not answer like a model server ({said}). {advice}"
        )
    if status >= 500 or status in (200, 408, 409):
        return ProviderError("server error", f"{server.name} failed ({said}). Try again later.")
    if status in (400, 422):
        return ProviderError("bad request", f"{server.name} refused the request ({said}). Try another model.")
    advice = f"Check {server.key_setting} and the model's name."
    return ProviderError("fatal", f"{server.name} refused the request ({said}). {advice}")


def _about_limits(
    reply: ErrorResponse, headers: Headers, server: ServerNames, request: ChatRequest
) -> ProviderError | None:
    status, body, limits = reply.status, reply.body, rate_limits_from(headers)
    again_in = re.search(_WAIT, body)
    wait = seconds_in(headers.get("retry-after", "")) or seconds_in(again_in[1] if again_in else "")
    when = f"in {wait / 60:,.0f} minutes" if wait > 90 else "later"
    if status in (413, 429) and re.search(r"per.?day|\([tr]pd\)|daily", body):
        advice = f"Try again {when}, or name another model in REVIEWDESK_MODEL."
        return ProviderError(
            "model unavailable", f"The daily limit for {request.model} at {server.name} is used up. {advice}"
        )
    if status == 402 or re.search(r"insufficient_quota|credit balance is too low", body):
        return ProviderError(
            "fatal", f"The credit at {server.name} is used up. Add some, or use another server."
        )
    limit, counted = reply.number(r"limit:? (\d{3,9})"), reply.number(_STATED_SIZE)
    never_fits = 0 < limit < counted if status == 429 else status in (400, 422) and re.search(_CONTEXT, body)
    if status == 413 or never_fits:
        limits = limits._replace(
            tokens_per_minute=limit or limits.tokens_per_minute, context=reply.number(_STATED_CONTEXT)
        )
        if "n_prompt_tokens" in body:  # llama.cpp counts the prompt alone.
            counted += request.answer_tokens
        text = f"The request is too large for {request.model}. Give the model a larger context."
        return ProviderError("too large", text, limits=limits, counted=counted)
    if status in (429, 498) or (status == 503 and wait):
        text = f"{server.name} keeps {request.model} at its rate limit. Try again {when}."
        return ProviderError("rate limited", text, wait, limits)
    return None


def _about_model(reply: ErrorResponse, server: ServerNames, request: ChatRequest) -> ProviderError | None:
    advice = "Name another in REVIEWDESK_MODEL, or as model.strong and model.plain in config.toml."
    if "json_validate_failed" in reply.body:
        text = f"The answer of {request.model} was cut off or not valid JSON, also at the second try."
        return ProviderError("malformed", f"{text} Try again, or choose a stronger model.")
    if reply.status in (200, 400, 403, 422, 451) and re.search(_FILTER, reply.body):
        text = f"The content filter at {server.name} refused the request ({reply.summary})."
        return ProviderError("filtered", f"{text} Try another server.")
    if re.search(r"decommissioned|model.{0,100}(retired|deprecated|no longer available)", reply.body):
        text = f"{server.name} has retired the model {request.model} ({reply.summary})."
        return ProviderError("model unavailable", f"{text} {advice}")
    if re.search(_NO_SUCH_MODEL, reply.body):
        return ProviderError("model unavailable", f"{server.name} has no model {request.model}. {advice}")
    return None
