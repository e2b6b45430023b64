"""Codex as the model, through `codex exec`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from reviewdesk.llm.agent_client import AgentAnswer, AgentClient, AgentFailure
from reviewdesk.llm.client import ChatRequest

_DEFAULT_MODEL = "codex"  # What the preset calls the model that Codex chooses.
_OPTIONS = (
    *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules"),
    *("-s", "read-only"),
)
_SETTINGS = (
    "approval_policy=never",
    "web_search=disabled",
    "project_doc_max_bytes=0",
    "project_root_markers=[]",  # The folder for temporary files may be inside a repository.
    "agents.enabled=false",
    "skills.include_instructions=false",
)
_DISABLED = (
    *("shell_tool", "unified_exec", "view_image", "apps", "plugins", "hooks"),
    "unbounded_connection_retries",
)


class _CodexItem(msgspec.Struct):
    type: str = ""
    text: str = ""


class _CodexUsage(msgspec.Struct):
    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int = 0


class _CodexError(msgspec.Struct):
    message: str = ""


class _CodexEvent(msgspec.Struct):
    type: str
    item: _CodexItem | None = None
    usage: _CodexUsage | None = None
    error: _CodexError | None = None
    message: str = ""


class CodexClient(AgentClient):
    login = "codex login"

    def arguments(self, request: ChatRequest, folder: Path) -> list[str]:
        (instructions := folder / "instructions.md").write_bytes(request.system.encode(errors="replace"))
        settings = [
            *_SETTINGS,
            f"model_instructions_file={instructions}",
            f"model_reasoning_effort={request.effort}",
            *_without_named_skills(request.text),
        ]
        words = [*_OPTIONS]
        words += (word for setting in settings for word in ("-c", setting))
        words += (word for feature in _DISABLED for word in ("--disable", feature))
        if request.schema:
            (schema := folder / "schema.json").write_text(json.dumps(request.schema.json_schema))
            words += ["--output-schema", str(schema)]
        return [*words, "-"] if request.model == _DEFAULT_MODEL else [*words, "-m", request.model, "-"]

    def read(self, output: str) -> AgentAnswer | AgentFailure:
        text, problem = "", ""
        for event in _events(output):
            if event.type == "item.completed" and event.item and event.item.type == "agent_message":
                text = event.item.text
            elif event.type == "turn.completed":
                usage = event.usage or _CodexUsage()
                return AgentAnswer(text, usage.input_tokens, usage.cached_input_tokens, usage.output_tokens)
            elif event.type in ("error", "turn.failed"):  # After an error it may still reconnect.
                problem = event.error.message if event.error else event.message
        return AgentFailure(problem)


def _without_named_skills(prompt: str) -> list[str]:
    """Codex takes `$deploy` or a link to a SKILL.md in reviewed code as a request for the user's skill."""
    names = re.findall(r"\$([\w:-]+)", prompt, re.ASCII)
    paths = re.findall(r"\]\s*\(\s*(?:skill://)?(/[^)\n]{0,500}SKILL\.md)", prompt)
    skills = {
        f"{{{key}={json.dumps(value, ensure_ascii=False)},enabled=false}}"
        for key, values in (("name", names), ("path", paths))
        for value in filter(str.isprintable, values)
    }
    return [f"skills.config=[{','.join(sorted(skills))}]"] if skills else []


def _events(output: str) -> Iterator[_CodexEvent]:
    for line in output.split("\n"):
        with suppress(msgspec.DecodeError, RecursionError):
            yield msgspec.json.decode(line, type=_CodexEvent)
