"""Shell scripts in place of Claude Code and Codex, which print what the real ones were seen to print."""

import json
import shlex

_SCRIPT = """#!/bin/sh
run=$(mktemp -d {runs}/XXXXXX)
printf '%s\\0' "$@" >"$run/arguments"
cat >"$run/prompt"
ls -A >"$run/files"
pwd -P >"$run/folder"
env >"$run/environment"
. {reply}
"""


class StandIn:
    def __init__(self, folder, name):
        self._runs, self._reply = folder / f"{name}-runs", folder / f"{name}-reply"
        self._runs.mkdir(parents=True)
        places = {"runs": shlex.quote(str(self._runs)), "reply": shlex.quote(str(self._reply))}
        self.command = folder / name
        self.command.write_text(_SCRIPT.format_map(places))
        self.command.chmod(0o755)
        self.answers({"comments": []})

    def does(self, script):
        self._reply.write_text(script)

    def prints(self, *lines, errors="", code=0):
        output = "\n".join(it if isinstance(it, str) else json.dumps(it) for it in lines)
        self.does(f"printf '%s\\n' {shlex.quote(output)}; echo {shlex.quote(errors)} >&2; exit {code}")

    def answers(self, answer):
        """A dict is the answer under the schema; text is prose."""
        is_prose = isinstance(answer, str)
        text = answer if is_prose else json.dumps(answer)
        if self.command.name == "claude":
            usage = {"input_tokens": 900, "cache_read_input_tokens": 100, "output_tokens": 50}
            result = {"is_error": False, "result": text, "usage": usage, "total_cost_usd": 0.002}
            self.prints(result if is_prose else result | {"structured_output": answer})
        else:
            usage = {"input_tokens": 1000, "cached_input_tokens": 100, "output_tokens": 50}
            self.prints(
                {"type": "error", "message": "Reconnecting... 1/5"},
                {"type": "item.completed", "item": {"type": "agent_message", "text": "Let me look."}},
                {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
                {"type": "turn.completed", "usage": usage},
            )

    def fails(self, message, status=None):
        if self.command.name == "claude":
            failure = {"is_error": True, "subtype": "success", "result": message, "api_error_status": status}
        else:
            failure = {"type": "turn.failed", "error": {"message": message}}
        self.prints(failure, code=1)

    @property
    def runs(self):
        """What each run was given: arguments, prompt, files, folder and environment."""
        return [{file.name: file.read_text() for file in run.iterdir()} for run in self._runs.iterdir()]
