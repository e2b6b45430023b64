"""Groq, and any OpenAI-compatible server, with the documented limits and refusals.

    with GroqDouble() as groq:                 # or OpenAIDouble()
        groq.comments = [{"path": "app.py", "quote": "r = get(url)", "message": "No timeout."}]
        Cli(repo.path, **groq.env).comments()
        assert "get(url)" in groq.prompts[0]

A comment is given whenever its quote (or, without one, its path) is in the prompt. For anything else,
set `answer` to a function from the prompt to a list of comments or to the raw text.
"""

import json
import math
import time

from tests.doubles.server import Double, Response, Stream

KEY = "gsk_" + "d0uble" * 8 + "test"
MODELS = ("openai/gpt-oss-120b", "openai/gpt-oss-20b")
RETIRED = "llama-3.3-70b-versatile"
FREE_TIER = {"tokens_a_minute": 8000, "requests_a_minute": 30, "tokens_a_day": 200_000}


def refusal(status, code, message, kind="invalid_request_error", headers=None):
    return Response(status, {"error": {"message": message, "type": kind, "code": code}}, headers or {})


def completion(content, finish_reason="stop", usage=None, headers=None):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content},
        "finish_reason": finish_reason,
    }
    return Response(200, {"object": "chat.completion", "choices": [choice], "usage": usage}, headers or {})


def piece(content=None, finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": {"content": content, **delta}, "finish_reason": finish_reason}]}


def streamed(response, with_usage):
    (choice,) = response.body["choices"]
    text = choice["message"]["content"]
    pieces = [piece(text[at : at + 40]) for at in range(0, len(text) or 1, 40)]
    usage = [{"choices": [], "usage": response.body["usage"]}] * with_usage
    return Stream([*pieces, piece(finish_reason=choice["finish_reason"]), *usage, b"data: [DONE]\n\n"])


class OpenAIDouble(Double):
    root = "/v1"

    def __init__(self, delay=0.0, key=None, context=131_072, formats=("json_schema", "json_object")):
        super().__init__()
        self.delay, self.key, self.context, self.formats = delay, key, context, formats
        self.models = ("local-model",)
        self.length_field = "max_tokens"
        self.comments = []
        self.answered = []  # The prompts that were answered, not refused.

    @property
    def env(self):
        key = {"REVIEWDESK_API_KEY": self.key} if self.key else {}
        return {"REVIEWDESK_BASE_URL": self.url + self.root, "REVIEWDESK_MODEL": self.models[0], **key}

    @property
    def bodies(self):
        return [request.json for request in self.requests if request.method == "POST"]

    @property
    def prompts(self):
        return [prompt_of(body) for body in self.bodies]

    def answer(self, prompt):
        return [comment for comment in self.comments if (comment.get("quote") or comment["path"]) in prompt]

    def count(self, text):
        return math.ceil(len(text.encode()) / 3.5)

    def respond(self, request):
        if self.key and request.headers.get("authorization") != f"Bearer {self.key}":
            return refusal(401, "invalid_api_key", "Invalid API Key")
        if (request.method, request.path) == ("GET", f"{self.root}/models"):
            return Response(200, {"object": "list", "data": [{"id": model} for model in self.models]})
        if (request.method, request.path) != ("POST", f"{self.root}/chat/completions"):
            return refusal(404, "unknown_url", f"Unknown request URL: {request.method} {request.path}.")
        body = request.json
        response = self.refuse(body) or self.complete(body)
        if body.get("stream") and isinstance(response, Response) and response.status == 200:
            return streamed(response, with_usage="stream_options" in body)
        return response

    def is_scripted(self, request):
        return request.method == "POST"

    def refuse(self, body):
        if body["model"] not in self.models:
            return refusal(404, "model_not_found", f"The model `{body['model']}` does not exist.")
        if "max_tokens" in body and self.length_field != "max_tokens":
            message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
            return refusal(400, "unsupported_parameter", message)
        if (form := body.get("response_format")) and form["type"] not in self.formats:
            return refusal(400, None, f"'response_format' of type '{form['type']}' is not supported.")
        if form and form["type"] == "json_schema" and not _strict(form["json_schema"]["schema"]):
            return refusal(400, None, "invalid JSON schema: every property must be required, and no other")
        if (wanted := self.wanted(body)) > self.context:
            message = f"This model's maximum context length is {self.context} tokens. You requested {wanted}."
            return refusal(400, "context_length_exceeded", message)
        return None

    def wanted(self, body):
        return self.count(prompt_of(body)) + body.get("max_tokens", body.get("max_completion_tokens", 0))

    def complete(self, body):
        prompt = prompt_of(body)
        answer = self.answer(prompt)
        content = answer if isinstance(answer, str) else json.dumps({"comments": answer})
        self.answered.append(prompt)
        self.pause(self.delay)
        usage = {"prompt_tokens": self.count(prompt), "completion_tokens": self.count(content)}
        return completion(content, usage=usage)


class GroqDouble(OpenAIDouble):
    """Limits are per model. A request is charged up front for its prompt and the answer that it may need."""

    root = "/openai/v1"

    def __init__(
        self,
        delay=0.0,
        tokens_a_minute=math.inf,
        requests_a_minute=math.inf,
        tokens_a_day=math.inf,
        minute=60.0,  # Shorter, to let a test live through several.
    ):
        super().__init__(delay, KEY)
        self.models = MODELS
        self.tokens_a_minute, self.requests_a_minute = tokens_a_minute, requests_a_minute
        self.tokens_a_day, self.minute = tokens_a_day, minute
        self.charges = {model: [] for model in MODELS}
        self.refused = []  # The status of each refusal for a limit.

    @property
    def env(self):
        return {"GROQ_API_KEY": self.key, "GROQ_BASE_URL": self.url}

    def refuse(self, body):
        if body["model"] == RETIRED:
            return refusal(400, "model_decommissioned", f"The model `{RETIRED}` has been decommissioned.")
        if body.get("stream") and "response_format" in body:
            return refusal(400, None, "response_format does not support streaming")
        return super().refuse(body)

    def complete(self, body):
        model, wanted = body["model"], self.wanted(body)
        with self.lock:
            if refused := self._over_limit(model, wanted):
                self.refused.append(refused.status)
                return refused
            self.charges[model].append((time.monotonic(), wanted))
        return super().complete(body)._replace(headers=self._headers(model))

    def _recent(self, model):
        """The charges of the last minute, each with the seconds until it lapses."""
        now = time.monotonic()
        return [(at + self.minute - now, size) for at, size in self.charges[model] if at + self.minute > now]

    def _headers(self, model):
        if self.tokens_a_minute == math.inf:
            return {}
        recent = self._recent(model)
        return {
            "x-ratelimit-limit-tokens": self.tokens_a_minute,
            "x-ratelimit-remaining-tokens": self.tokens_a_minute - sum(size for _, size in recent),
            "x-ratelimit-reset-tokens": f"{recent[-1][0] if recent else 0:.2f}s",
            "x-ratelimit-limit-requests": 1000,
            "x-ratelimit-remaining-requests": 1000 - len(self.charges[model]),
        }

    def _over_limit(self, model, wanted):
        recent, headers = self._recent(model), self._headers(model)
        used, today = sum(size for _, size in recent), sum(size for _, size in self.charges[model])

        def wait(seconds, what, limit, spent, asked):
            message = (
                f"Rate limit reached for model `{model}` on {what}: Limit {limit}, Used {spent}, "
                f"Requested {asked}. Please try again in {seconds:.2f}s."
            )
            after = math.ceil(seconds) if self.minute >= 60 else f"{seconds:.3f}"
            return refusal(429, "rate_limit_exceeded", message, "tokens", headers | {"retry-after": after})

        if wanted > self.tokens_a_minute:
            message = (
                f"Request too large for model `{model}` on tokens per minute (TPM): "
                f"Limit {self.tokens_a_minute}, Requested {wanted}, please reduce your message size."
            )
            return refusal(413, "rate_limit_exceeded", message, "tokens", headers)
        if today + wanted > self.tokens_a_day:
            return wait(3600, "tokens per day (TPD)", self.tokens_a_day, today, wanted)
        if len(recent) >= self.requests_a_minute:
            return wait(recent[0][0], "requests per minute (RPM)", self.requests_a_minute, len(recent), 1)
        left, seconds = used, 0
        while left + wanted > self.tokens_a_minute:
            seconds, size = recent.pop(0)
            left -= size
        return (
            wait(seconds, "tokens per minute (TPM)", self.tokens_a_minute, used, wanted) if seconds else None
        )


def prompt_of(body):
    return "\n\n".join(message["content"] for message in body["messages"])


def _strict(schema):
    if schema.get("type") == "array":
        return "minItems" not in schema and _strict(schema["items"])
    if schema.get("type") != "object":
        return True
    fields = schema["properties"]
    closed = schema.get("additionalProperties") is False and set(schema["required"]) == set(fields)
    return closed and all(map(_strict, fields.values()))
