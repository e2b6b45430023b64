"""The providers that Review Desk knows: where each is, its key, its models and its quirks."""

import os
import shutil
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from reviewdesk.llm.client import Endpoint, LLMClient
from reviewdesk.llm.openai_request import FORMATS, Dialect


class ProviderPreset(NamedTuple):
    name: str  # For messages. Without one, they give the address.
    strong: str
    plain: str
    open_client: Callable[[Endpoint], LLMClient]  # It imports its module late: client libraries load slowly.
    url: str = ""  # Its usual address, which also decides its list prices.
    url_variable: str = ""
    complete_url: Callable[[str], str] = str  # Turns that variable's value into a base address.
    key_variable: str = ""
    needs_key: bool = True
    program: str = ""  # It is offered when this is on the PATH.
    is_agent: bool = False  # The program itself takes the requests, and has no address that we know.
    models_vary: bool = False  # Whether it runs whatever its owner has loaded, and so must be asked.

    def find_program(self) -> str | None:
        # A relative folder on the PATH would let the repository under review supply the program.
        folders = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
        return shutil.which(self.program, path=folders) if self.program else None


def _openai_client(dialect: Dialect, endpoint: Endpoint) -> LLMClient:
    from reviewdesk.llm.openai_client import OpenAIClient

    return OpenAIClient(endpoint, dialect)


def _groq_client(endpoint: Endpoint) -> LLMClient:
    from reviewdesk.llm.groq_transport import GroqTransport
    from reviewdesk.llm.openai_client import OpenAIClient

    # Groq does not stream under a schema, and is fast enough without.
    dialect = Dialect("max_completion_tokens", omitted=frozenset({"stream"}), may_cut_prompt=False)
    return OpenAIClient(endpoint, dialect, GroqTransport)


def _claude_code_client(endpoint: Endpoint) -> LLMClient:
    from reviewdesk.llm.claude_code import ClaudeCodeClient

    return ClaudeCodeClient(endpoint)


def _codex_client(endpoint: Endpoint) -> LLMClient:
    from reviewdesk.llm.codex import CodexClient

    return CodexClient(endpoint)


def _with_v1(address: str) -> str:
    return address.rstrip("/").removesuffix("/v1") + "/v1"


def _ollama_url(address: str) -> str:
    """Ollama's own variable may be a bare host, or the address that the server listens on."""
    if "://" not in address:
        host, slash, path = address.partition("/")
        port = "" if ":" in host.rpartition("]")[2] else ":11434"
        address = f"http://{host}{port}{slash}{path}"
    for everywhere in ("//0.0.0.0:", "//[::]:", "//:"):
        address = address.replace(everywhere, "//localhost:")
    return _with_v1(address)


# Their reasoning models refuse a temperature, or reason worse with a low one.
_HOSTED = Dialect(omitted=frozenset({"temperature"}), may_cut_prompt=False)
# Anthropic ignores these fields, so only the prompt describes the answer.
_ANTHROPIC = _HOSTED._replace(omitted=_HOSTED.omitted | {"reasoning_effort"}, formats_refused=len(FORMATS))
# OpenRouter would otherwise pick a host that ignores the schema. It cuts prompts to fit a small window.
_OPENROUTER = _HOSTED._replace(extra={"provider": {"require_parameters": True}}, may_cut_prompt=True)

PRESETS = {
    "groq": ProviderPreset(
        name="Groq",
        url="https://api.groq.com",
        url_variable="GROQ_BASE_URL",
        key_variable="GROQ_API_KEY",
        strong="openai/gpt-oss-120b",
        plain="openai/gpt-oss-20b",
        open_client=_groq_client,
    ),
    "openai": ProviderPreset(
        name="OpenAI",
        url="https://api.openai.com/v1",
        url_variable="OPENAI_BASE_URL",
        key_variable="OPENAI_API_KEY",
        strong="gpt-6.2-sol",
        plain="gpt-6-luna",
        open_client=partial(_openai_client, _HOSTED._replace(length_field="max_completion_tokens")),
    ),
    "anthropic": ProviderPreset(
        name="Anthropic",
        url="https://api.anthropic.com/v1",
        url_variable="ANTHROPIC_BASE_URL",
        complete_url=_with_v1,
        key_variable="ANTHROPIC_API_KEY",
        strong="claude-sonnet-5-6",
        plain="claude-haiku-5-5",
        open_client=partial(_openai_client, _ANTHROPIC),
    ),
    "gemini": ProviderPreset(
        name="Gemini",
        url="https://generativelanguage.googleapis.com/v1beta/openai",
        url_variable="GEMINI_BASE_URL",
        key_variable="GEMINI_API_KEY",
        strong="gemini-3.8-flash",
        plain="gemini-3.5-flash-lite",
        open_client=partial(_openai_client, _HOSTED),
    ),
    "openrouter": ProviderPreset(
        name="OpenRouter",
        url="https://openrouter.ai/api/v1",
        url_variable="OPENROUTER_BASE_URL",
        key_variable="OPENROUTER_API_KEY",
        strong="anthropic/claude-sonnet-5.6",
        plain="anthropic/claude-haiku-5.5",
        open_client=partial(_openai_client, _OPENROUTER),
    ),
    "ollama": ProviderPreset(
        name="Ollama",
        url="http://localhost:11434/v1",
        url_variable="OLLAMA_HOST",
        complete_url=_ollama_url,
        key_variable="OLLAMA_API_KEY",
        needs_key=False,
        program="ollama",
        strong="gpt-oss:20b",
        plain="gpt-oss:20b",  # Two models would take turns in memory.
        open_client=partial(_openai_client, Dialect()),
        models_vary=True,
    ),
    "claude-code": ProviderPreset(
        name="Claude Code",
        needs_key=False,
        program="claude",
        is_agent=True,
        strong="sonnet",
        plain="haiku",
        open_client=_claude_code_client,
    ),
    "codex": ProviderPreset(
        name="Codex",
        needs_key=False,
        program="codex",
        is_agent=True,
        strong="codex",  # Its own default: only it knows which models an account may use.
        plain="codex",
        open_client=_codex_client,
    ),
}

# What `base_url` means when no provider is named.
ANY_SERVER = ProviderPreset(
    name="",
    key_variable="REVIEWDESK_API_KEY",
    needs_key=False,
    strong="openai/gpt-oss-120b",
    plain="openai/gpt-oss-20b",
    open_client=partial(_openai_client, Dialect()),
    models_vary=True,
)
