"""The tests' own copies of Claude Code and Codex, each talking to a double of its model."""

import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.doubles.agent_models import KEY, AgentModelDouble


class AgentCopy(NamedTuple):
    command: Path
    model: AgentModelDouble

    def run(self, *words, cwd, stdin=""):
        return subprocess.run(
            [self.command, *words], cwd=cwd, input=stdin, capture_output=True, text=True, timeout=120
        )


def claude_settings(model):
    """The variables and the leading arguments that point Claude Code at the double."""
    variables = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": KEY}
    return variables | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}, []


def codex_settings(model):
    provider = f'{{name="double",base_url="{model.url}/v1",env_key="DOUBLE_KEY",wire_api="responses"}}'
    settings = ["analytics.enabled=false", "model_provider=double", f"model_providers.double={provider}"]
    return {"DOUBLE_KEY": KEY}, [word for setting in settings for word in ("-c", setting)]


def write_launcher(command, program, model, variables, arguments):
    """The double is also the program's proxy, and refuses to be one, so nothing leaves this machine."""
    proxies = dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), model.url) | {"NO_PROXY": "127.0.0.1"}
    exports = shlex.join(f"{name}={value}" for name, value in (proxies | variables).items())
    start = shlex.quote(str(program))
    # Codex drops the -c before a subcommand when there are others after it.
    command.write_text(
        f'#!/bin/sh\nexport {exports}\n[ "$1" = exec ] || exec {start} "$@"\n'
        f'shift\nexec {start} exec {shlex.join(arguments)} "$@"\n'
    )
    command.chmod(0o755)
    return AgentCopy(command, model)
