"""The product as users get it: installed away from the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.terminal import Terminal

PROJECT = Path(__file__).parents[2]


def run(*words, cwd=None):
    return subprocess.run(
        list(map(str, words)), cwd=cwd, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


@pytest.mark.timeout(900)
def test_it_works_from_a_wheel_and_from_a_git_url(tmp_path, repo, monkeypatch):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, command = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/reviewdesk"
    run(pip, "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path / "dist", PROJECT)
    repo.write("run.js", "if (total === NaN) { stop(); }\n")
    monkeypatch.setattr("tests.terminal.COMMAND", str(command))
    for source in (next((tmp_path / "dist").glob("*.whl")), f"git+{PROJECT.as_uri()}"):
        run(pip, "install", "--quiet", source)
        comments = json.loads(run(command, "review", "--json", cwd=repo.path))["comments"]
        assert [comment["source"] for comment in comments] == ["ast-grep"]
        with Terminal(["demo"], cwd=tmp_path) as terminal:
            terminal.wait("4 open")
            terminal.send("nR")
            terminal.wait("never this kind")
        run(pip, "uninstall", "--quiet", "--yes", "reviewdesk")
