import os
import shutil

from tests.isolation import hide_models_and_agents


def test_agents_and_their_variables_are_hidden_but_their_neighbours_are_not(tmp_path, monkeypatch):
    for name in ("claude", "codex", "a-tool"):
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the developer's")
    hide_models_and_agents()
    assert shutil.which("a-tool") and not (shutil.which("claude") or shutil.which("codex"))
    assert "ANTHROPIC_API_KEY" not in os.environ
