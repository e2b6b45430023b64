import pytest

from tests.doubles.groq import GroqDouble, refusal

NO_TIMEOUT = {"path": "app.py", "quote": "r = get(url)", "message": "No timeout.", "category": "bug"}


@pytest.fixture
def groq(repo, monkeypatch):
    repo.commit()
    repo.write("app.py", "def fetch(url):\n    r = get(url)\n    return r\n")
    with GroqDouble() as double:
        double.comments = [NO_TIMEOUT]
        for name, value in double.env.items():
            monkeypatch.setenv(name, value)
        yield double


async def test_a_comment_is_talked_over_and_the_cost_is_counted(groq, open_desk):
    desk = await open_desk("--no-analyzers")
    await desk.press("n", "d")
    await desk.until("Ask about app.py:2")
    groq.answer = lambda prompt: "Five [bold]seconds\x1b[2J." if "How long?" in prompt else "It can hang."
    await desk.press("enter")
    await desk.until("It can hang.")
    await desk.type("How long?")
    await desk.press("enter")
    await desk.until("Five [bold]seconds␛[2J.")
    assert all(text in groq.prompts[-1] for text in ("No timeout.", "3 +    return r", "It can hang."))
    await desk.press("escape")
    assert "1 open" in desk.header
    assert [usage.reason for usage in desk.review.usage][1:] == ["the summary", "a question", "a question"]


async def test_a_failed_question_about_selected_lines_can_be_asked_again(groq, open_desk):
    groq.comments = []
    desk = await open_desk("--no-analyzers")
    await desk.press("G", "v", "k", "d")
    await desk.until("Ask about app.py:2")
    groq.answer = lambda prompt: "It fetches."
    groq.script.extend([refusal(400, None, "Out of order")] * 10)  # More than are tried.
    await desk.type("What?")
    await desk.press("enter")
    await desk.until("Out of order")
    groq.script.clear()
    await desk.press("enter")
    await desk.until("It fetches.")
    assert "app.py:2:\n    r = get(url)\n    return r\n" in groq.prompts[-1]
    assert groq.prompts[-1].endswith("What?")


async def test_a_file_that_is_never_sent_cannot_be_asked_about(groq, repo, open_desk):
    repo.write("app.py", "")
    repo.write(".env", "COLOUR=green\n")
    desk = await open_desk("--findings", repo.findings({"path": ".env", "line": 1, "message": "Why green?"}))
    await desk.press("n", "d")
    await desk.until(".env is never sent")
    assert not groq.requests


async def test_without_a_model_the_key_says_how_to_add_one(repo, open_desk):
    repo.write("app.py", "x = 1\n")
    desk = await open_desk()
    await desk.press("d")
    await desk.until("There is no model to ask.")
