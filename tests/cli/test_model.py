import os
import subprocess
import sys

from tests.doubles.groq import GroqDouble, refusal
from tests.world import Cli

CODE = "def fetch(url):\n    r = get(url)\n    return r\n"
NO_TIMEOUT = {"path": "app.py", "line": 9, "quote": "r = get(url)", "message": "No timeout."}


def test_a_failed_review_exits_3_and_a_finished_one_is_never_paid_for_again(repo):
    repo.commit()
    repo.write("app.py", CODE)
    with GroqDouble() as groq:
        groq.comments = [NO_TIMEOUT]
        groq.script.append(refusal(401, "invalid_api_key", "Invalid API Key"))
        cli = Cli(repo.path, **groq.env)
        assert "Groq refused the key" in cli.json("review", "--no-analyzers", code=3)["problems"][0]
        (comment,) = cli.comments("--no-analyzers")
        assert (comment["line"], comment["source"]) == (2, "model")

        again = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "reviewdesk", "review", "--no-analyzers"],
            cwd=repo.path,
            env=os.environ | groq.env,
            capture_output=True,
            text=True,
            check=True,
        )
    assert "No timeout." in again.stdout
    assert len(groq.requests) == 2
    assert not {"httpx", "groq"} & set(again.stderr.split())


def test_a_credential_of_the_users_own_is_neither_sent_nor_stored_whatever_it_looks_like(repo, home):
    repo.commit()
    repo.write("app.py", CODE.replace("get(url)", "get(url, plainlookingwords)"))
    with GroqDouble() as groq:
        groq.comments = [NO_TIMEOUT | {"quote": "r = get(url, [MASKED])"}]
        cli = Cli(repo.path, **groq.env, GH_TOKEN="plainlookingwords")
        (comment,) = cli.comments("--no-analyzers")
        cli("decide", comment["id"], "accept", "--reason", "It sends plainlookingwords.")
    stored = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file()).decode("latin-1")
    assert comment["line"] == 2
    assert "r = get(url, [MASKED])" in stored
    assert "plainlookingwords" not in stored + groq.prompts[0]
