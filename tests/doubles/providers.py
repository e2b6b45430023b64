"""The hosted providers' OpenAI-compatible endpoints, each with its known refusals and quirks."""

import json

from tests.doubles.groq import OpenAIDouble, refusal
from tests.doubles.server import Response, Stream


class HostedDouble(OpenAIDouble):
    prefix, offered = "", ()

    def __init__(self):
        super().__init__(key=f"a-key-for-{self.prefix.lower()}")
        self.models = self.offered

    @property
    def env(self):
        """The key is present, but nothing chooses the provider."""
        return {f"{self.prefix}_API_KEY": self.key, f"{self.prefix}_BASE_URL": self.url + self.root}


class OpenAIPlatformDouble(HostedDouble):
    prefix, offered = "OPENAI", ("gpt-6.2-sol", "gpt-6-luna")

    def __init__(self):
        super().__init__()
        self.length_field = "max_completion_tokens"

    def refuse(self, body):
        if body.get("temperature", 1) != 1:
            return refusal(400, "unsupported_value", "'temperature' does not support 0.3 with this model.")
        if unknown := set(body) & {"provider", "include_reasoning"}:
            return refusal(400, "unknown_parameter", f"Unknown parameter: '{unknown.pop()}'.")
        return super().refuse(body)


class AnthropicDouble(HostedDouble):
    """It ignores `response_format`, so its JSON comes as a chat model writes it."""

    prefix, offered = "ANTHROPIC", ("claude-sonnet-5-6", "claude-haiku-5-5")

    @property
    def env(self):
        return super().env | {"ANTHROPIC_BASE_URL": self.url}  # As Anthropic's own tools take it.

    def answer(self, prompt):
        if '{"comments"' not in prompt:
            return "The change looks reasonable."
        return f"Here is my review.\n```json\n{json.dumps({'comments': super().answer(prompt)})}\n```"

    def refuse(self, body):
        if body["model"] not in self.models:
            return refusal(404, "not_found_error", f"model: {body['model']}")
        if "temperature" in body:
            return refusal(400, "invalid_request_error", "`temperature` is deprecated for this model.")
        return super().refuse({name: value for name, value in body.items() if name != "response_format"})


class GeminiDouble(HostedDouble):
    """Its errors come in a list, and a wrong key is a 400."""

    prefix, offered, root = "GEMINI", ("gemini-3.8-flash", "gemini-3.5-flash-lite"), "/v1beta/openai"
    known = frozenset(
        {"model", "messages", "max_tokens", "temperature", "reasoning_effort"}
        | {"stream", "stream_options", "response_format"}
    )

    def respond(self, request):
        response = super().respond(request)
        if isinstance(response, Stream) or response.status == 200:
            return response
        status, message = response.status, response.body["error"]["message"]
        if status == 401:
            status, message = 400, "API key not valid. Please pass a valid API key."
        return Response(status, [{"error": {"code": status, "message": message}}])

    def refuse(self, body):
        if unknown := set(body) - self.known:
            return refusal(400, None, f'Invalid JSON payload received. Unknown name "{unknown.pop()}".')
        if body["model"] not in self.models:
            return refusal(404, None, f"models/{body['model']} is not found for API version v1main.")
        if "response_format" in body and body["response_format"]["type"] not in self.formats:
            return refusal(400, None, "Unknown name \"type\" at 'generation_config.response_schema'.")
        return super().refuse(body)


class OpenRouterDouble(HostedDouble):
    """Unless it is told otherwise, it picks a host that ignores the fields that it lacks."""

    prefix, root = "OPENROUTER", "/api/v1"
    offered = ("anthropic/claude-sonnet-5.6", "anthropic/claude-haiku-5.5")
    unsupported = frozenset({"temperature"})
    cost = 0.0123

    def refuse(self, body):
        if body["model"] not in self.models:
            return refusal(400, 400, f"{body['model']} is not a valid model ID")
        if body.get("provider", {}).get("require_parameters") and set(body) & self.unsupported:
            return refusal(404, 404, "No endpoints found that can handle the requested parameters.")
        return super().refuse(body)

    def complete(self, body):
        response = super().complete(body)
        response.body["usage"]["cost"] = self.cost
        if not body.get("provider", {}).get("require_parameters"):
            response.body["choices"][0]["message"]["content"] = "The change looks reasonable."
        return response
