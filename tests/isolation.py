"""Keeps every test, and every server that one starts, from the developer's model keys and coding agents."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

VARIABLES = ("ANTHROPIC_", "CLAUDE", "CODEX_", "GEMINI_", "GROQ_", "OLLAMA_", "OPENAI_", "OPENROUTER_")
PROGRAMS = {"claude", "codex", "gemini", "ollama", "opencode"}


def hide_models_and_agents():
    for name in [name for name in os.environ if name.startswith(VARIABLES)]:
        del os.environ[name]
    os.environ["PATH"] = os.pathsep.join(map(_without_agents, filter(os.path.isabs, os.get_exec_path())))


def _without_agents(folder):
    """A folder that has an agent may have git too, so it is replaced by links to everything else."""
    if not any(os.path.lexists(Path(folder, name)) for name in PROGRAMS):
        return folder
    links = tempfile.mkdtemp(prefix="reviewdesk-path-")
    atexit.register(shutil.rmtree, links, ignore_errors=True)
    for name in set(os.listdir(folder)) - PROGRAMS:
        Path(links, name).symlink_to(Path(folder, name))
    return links
