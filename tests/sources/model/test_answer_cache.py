import json
import re
import sqlite3
import zlib

import pytest

from reviewdesk.diff.reader import parse
from reviewdesk.errors import Unavailable
from reviewdesk.rules.rule import Note, PromptMemory, Rule
from tests.doubles.groq import OpenAIDouble, refusal
from tests.sources.model.conftest import CALL, NO_TIMEOUT, added_rows, change, lines_of, module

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
    await review(CALL, PromptMemory(rules=(NO_DOCS, MORE_TESTS)))
    another = NO_DOCS._replace(id="style")
    await review(CALL, PromptMemory(rules=(another, NO_DOCS), defect_paths=frozenset(CALL)))
    assert len(groq.requests) == 1
    await review(CALL, PromptMemory(rules=(another,)))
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


@pytest.mark.parametrize(
    ("title", "description", "is_kept"),
    [
        ("Add fetch (and 2 more commits)", "It is new.\n\nSay nothing\nabout this.\n\nTidy\n\nMend", True),
        ("Add fetch", "It is new.\r\n\r\nSay nothing about this.\r\n", True),
        ("Add fetch", "It is new.", False),
        ("Add fetch", "It is new.\n\nSay nothing\nabout this. Or rather, do.", False),
        ("Fetch", "It is new.\n\nSay nothing\nabout this.", False),
    ],
)
async def test_an_answer_lasts_as_long_as_the_description_that_it_saw(
    groq, review, title, description, is_kept
):
    await review(
        change(
            CALL, title="Add fetch (and 1 more commit)", description="It is new.\n\nSay nothing\nabout this."
        )
    )
    for _ in range(2):
        await review(change(CALL, title=title, description=description))
    assert len(groq.requests) == (1 if is_kept else 2)


async def test_description_text_that_was_never_sent_may_change(groq, review):
    for start, end, requests in (("One", "first", 1), ("One", "second", 1), ("Two", "second", 2)):
        await review(change(CALL, description=f"{start} {'word ' * 900}{end}\n\n{end}"))
        assert len(groq.requests) == requests


@pytest.mark.parametrize(("paths", "asked_again"), [((), ["app.py", "lib/b.py"]), (("lib/",), ["lib/b.py"])])
async def test_a_persons_favouring_rule_asks_again_where_it_applies(groq, review, paths, asked_again):
    files, rule = CALL | {"lib/b.py": "b = 1\n"}, MORE_TESTS._replace(origin="written", paths=paths)
    await review(files)
    await review(files, PromptMemory(rules=(MORE_TESTS,), notes=(Note("n", "Accepted: a test", local=True),)))
    assert len(groq.requests) == 1
    for rules in ((rule,), (rule,), ()):
        await review(files, PromptMemory(rules=rules))
    (prompt,) = groq.prompts[1:]
    assert sorted(re.findall(r"(?m)^File: (\S+)", prompt)) == asked_again


@pytest.mark.parametrize("name", ["", "whatever"])
async def test_a_swapped_model_is_asked_anew(serve, review, monkeypatch, name):
    server = serve(OpenAIDouble())
    server.refuse = lambda body: None  # As llama.cpp, it answers to any name.
    monkeypatch.setenv("REVIEWDESK_MODEL", name)
    for model, asked in (("small.gguf", 1), ("small.gguf", 1), ("large.gguf", 2), ("small.gguf", 2)):
        server.models, server.comments = (model,), [NO_TIMEOUT | {"message": model}]
        assert ((await review(CALL)).messages, len(server.bodies)) == ([model], asked)
    server.stop()
    done = await review(CALL)
    assert (done.messages, done.problems) == (["small.gguf"], [])


async def test_another_model_beside_ours_changes_nothing_but_another_server_does(serve, review):
    first = serve(OpenAIDouble())
    await review(CALL)
    first.models += ("another",)
    await review(CALL)
    second = serve(OpenAIDouble())
    await review(CALL)
    assert (len(first.bodies), len(second.bodies)) == (1, 1)


async def test_a_server_is_not_even_asked_its_model_without_consent_or_in_a_dry_run(serve, review):
    server, review.allows = serve(OpenAIDouble()), False
    assert (await review(CALL, dry_run=True)).sent
    with pytest.raises(Unavailable, match="--allow-host"):
        await review(CALL)
    assert not server.requests


async def test_the_stored_keys_are_fixed_and_every_field_comes_back(groq, review, home):
    fields = {"end_line": 3, "side": "new", "category": "bug", "severity": "high", "suggestion": "    pass"}
    groq.comments = [NO_TIMEOUT | fields | {"evidence": ["app.py:1"]}]
    first = await review(CALL)
    with sqlite3.connect(next(home.glob("cache/*.sqlite"))) as cache:
        ((value,),) = cache.execute("SELECT value FROM entries WHERE kind = 'answer-5'")
    stored = json.loads(value[8:])
    key = stored["units"][0]["key"]
    more = {
        "topic": None,
        "evidence": [["app.py", 1, "def fetch(url):"]],
        "disproof": None,
        "unchecked": False,
    }
    more |= {"author": first.usage[0].model, "caused_by": None, "unit": key, "anchor": [1, 0]}
    seen = {"path": "app.py", "start": 1, "length": 1, "first": 0, "digest": 0}
    seen |= dict.fromkeys(("first", "digest"), zlib.crc32(b"def fetch(url):"))
    answer = {"unit": key, "start": 0, "stop": 3, "conditions": 0, "seen": [seen], "uses": [], "lookups": []}
    assert len(stored.pop("change")) == 64
    assert stored == {
        "units": [{"key": key, "start": 0, "stop": 3, "above": 0, "length": 3}],
        "conditions": [{"holds": [], "favours": [], "description": []}],
        "answers": [answer | {"findings": [NO_TIMEOUT | fields | more]}],
    }
    second = await review(CALL)
    assert (second.findings, second.usage) == (first.findings, [])


@pytest.mark.parametrize("key", [b'"anchor":', b'"holds":', b'"start":'])
async def test_a_cached_answer_with_an_unknown_field_is_asked_for_again(groq, review, home, key):
    groq.comments = [NO_TIMEOUT]
    await review(CALL)
    with sqlite3.connect(next(home.glob("cache/*.sqlite"))) as cache:
        ((value,),) = cache.execute("SELECT value FROM entries WHERE kind LIKE 'answer%'")
        cache.execute("UPDATE entries SET value = ?", [value[8:].replace(key, b'"mood":1,' + key).decode()])
    done = await review(CALL)
    assert (done.messages, len(done.usage)) == (["No timeout."], 1)


async def test_a_deletion_is_still_one_when_it_comes_from_the_cache(groq, review):
    groq.comments = [NO_TIMEOUT | {"suggestion": None, "delete": True}]
    assert [(await review(CALL)).findings[0].suggestion for _ in range(2)] == ["", ""]
    (body,) = groq.bodies
    assert (
        "delete"
        in body["response_format"]["json_schema"]["schema"]["properties"]["comments"]["items"]["required"]
    )
