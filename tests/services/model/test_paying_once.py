import sqlite3

from reviewdesk.core.briefing import Briefing
from reviewdesk.core.patches.reader import parse
from reviewdesk.core.rule import Rule
from tests.doubles.groq import refusal
from tests.services.model.conftest import CALL, NO_TIMEOUT, added_rows, change, lines_of, module

NO_DOCS = Rule("docs", "The team rejects docs comments", "hold", "votes", "docs")
MORE_TESTS = Rule("tests", "Keep raising tests problems", "favour", "votes", "tests")


async def test_a_second_review_asks_nothing_and_says_the_same(groq, review):
    groq.answer = lambda prompt: [NO_TIMEOUT, {"path": "imagined.py", "message": "Hm."}]
    first = await review(CALL)
    review.allows = False
    second = await review(CALL)
    assert (second.findings, second.usage, len(groq.requests)) == (first.findings, [], 1)


async def test_only_the_file_that_changed_is_sent_again(groq, review):
    await review(CALL | {"other.py": "a = 1\n"})
    await review(CALL | {"other.py": "a = 2\n"})
    assert added_rows(groq.prompts[1:]) == ["a = 2"]


async def test_a_rebase_keeps_the_answer_and_moves_its_lines(groq, review):
    def edited(base):
        return change({"app.py": base.replace("x_10 = ", "x_10 = -")}, {"app.py": base})

    groq.comments = [{"path": "app.py", "line": 11, "end_line": 12, "message": "Wrong sign."}]
    await review(edited(module("x", 20)))
    (moved,) = (await review(edited(module("new", 7) + module("x", 20).replace("x_8 ", "y_8 ")))).findings
    assert (moved.line, moved.end_line, len(groq.requests)) == (18, 19, 1)


async def test_the_same_edit_in_another_place_is_another_change(groq, review):
    base = module("x", 20)
    for line in ("x_3 ", "x_15 "):
        await review(change({"app.py": base.replace(line, f"reset()\n{line}")}, {"app.py": base}))
    assert len(groq.requests) == 2


async def test_only_a_lifted_rule_makes_an_answer_stale(groq, review):
    await review(CALL, Briefing(rules=(NO_DOCS, MORE_TESTS)))
    another = NO_DOCS._replace(id="style")
    await review(CALL, Briefing(rules=(another, NO_DOCS), defect_paths=frozenset(CALL)))
    assert len(groq.requests) == 1
    await review(CALL, Briefing(rules=(another,)))
    assert len(groq.requests) == 2


async def test_fresh_another_team_and_another_model_each_ask_again(groq, review, monkeypatch):
    await review(CALL)
    groq.comments = [NO_TIMEOUT]
    await review(CALL, fresh=True)
    assert (await review(CALL)).messages == ["No timeout."]
    await review(change(CALL, team="github.com/other/shop"))
    monkeypatch.setenv("REVIEWDESK_MODEL", "openai/gpt-oss-120b")
    await review(CALL)
    assert len(groq.requests) == 4


async def test_finished_parts_of_a_big_file_are_kept(groq, review):
    files = {"big.py": module("big", 1000)}
    review.settings = {"parallel": 1}
    groq.script.extend([None, None, refusal(401, "invalid_api_key", "Invalid API Key")])
    assert (await review(files)).problems
    assert not (await review(files)).problems
    assert added_rows(groq.answered) == lines_of(files)


async def test_a_damaged_answer_is_asked_for_again(groq, review, home):
    await review(CALL)
    with sqlite3.connect(next(home.glob("cache/*.sqlite"))) as cache:
        cache.execute("UPDATE entries SET value = '[{\"start\": '")
    assert len((await review(CALL)).usage) == 1


async def test_a_fresh_review_that_fails_keeps_the_earlier_answer(groq, review):
    groq.comments = [NO_TIMEOUT]
    await review(CALL)
    groq.stop()
    assert (await review(CALL, fresh=True)).problems
    assert (await review(CALL)).messages == ["No timeout."]


async def test_the_same_edit_in_another_function_is_another_change(groq, review):
    def dropped(section, above):
        patch = f"--- a/a.py\n+++ b/a.py\n@@ -9,4 +9,3 @@ {section}\n {above}\n     x()\n-    y()\n     z()\n"
        return change(CALL)._replace(diff=parse(patch.encode()))

    await review(dropped("def a():", "    w()"))
    await review(dropped("def b():", "    w()"))
    await review(dropped("import os", "def b():"))  # Still in b, which now starts inside the hunk.
    assert len(groq.requests) == 2
